/** Shows what an agent waits for as text, and reads the person's answer from what they type. */

import type { Answer, AnswerForm, Pending, Question, Reply } from '../core/model/answer';
import type { Agent } from '../core/model/vocabulary';
import {
  controlAdvice,
  pendingTitle,
  questionsOf,
  visible,
  visibleLine,
} from '../core/wording/answering';

const OR_LEAVE = 'or press Enter to leave it waiting';

/** All that the agent wrote is indented, so that none of it can pass for Foundling's own lines. */
export function describePending(agent: Agent, { call, reason, form }: Pending): string {
  const questions = questionsOf(form);
  const parts = [
    pendingTitle(agent),
    reason !== null && `Reason: ${visibleLine(reason)}`,
    ...questions.map((question, index) =>
      describeQuestion(question, questions.length > 1 ? `Question ${index + 1}` : 'Question'),
    ),
    call && questions.length === 0 && `Tool: ${visibleLine(call.tool)}\n${indent(call.text)}`,
    form.kind === 'control' && controlAdvice(form),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

function describeQuestion(question: Question, heading: string): string {
  const { text, detail, options, multiple } = question;
  const isNumbered = takesNumbers(question);
  return [
    `${heading}${multiple ? ' (choose any)' : ''}:`,
    indent(detail === null ? text : `${text}\n\n${detail}\n`),
    ...options.map(
      ({ label, description }, index) =>
        `  ${isNumbered ? `${index + 1}.` : '-'} ${visibleLine(description ? `${label}: ${description}` : label)}`,
    ),
  ].join('\n');
}

function indent(text: string): string {
  return visible(text).replace(/^(?=.)/gm, '    ');
}

/** Where a label is itself a number, a typed number could mean two options, so only labels count. */
function takesNumbers({ options }: Question): boolean {
  return !options.some(({ label }) => /^\d+$/.test(label.trim()));
}

/** Takes what was typed for options if all of it names some, and otherwise for the person's own words. */
export function parseReply(typed: string, question: Question | undefined): Reply {
  const namings = [[typed], typed.split(',')].map((names) =>
    names.map((name) => (question ? optionNamed(name, question) : -1)),
  );
  const chosen = namings.find((indexes) => !indexes.includes(-1));
  return chosen ? { chosen: [...new Set(chosen)], text: '' } : { chosen: [], text: typed };
}

function optionNamed(name: string, question: Question): number {
  const labels = question.options.map(({ label }) => label);
  const number = /^\d+$/.test(name.trim()) && takesNumbers(question) ? Number(name) : 0;
  if (number >= 1 && number <= labels.length) return number - 1;
  if (labels.includes(name)) return labels.indexOf(name);
  return name.trim() === '' ? -1 : labels.map(folded).indexOf(folded(name));
}

/** dsh has its models add "(Recommended)" to a label, which nobody would type. */
function folded(label: string): string {
  const lower = label.normalize().trim().toLowerCase();
  return lower.replace(/\(recommended\)$/, '').trim();
}

/** Returns null unless the person types an answer. Enter alone never gives one. */
export async function askForAnswer(
  form: AnswerForm,
  ask: (prompt: string) => Promise<string>,
): Promise<Answer | null> {
  if (form.kind === 'approval') {
    const word = folded(await ask(`Type allow or deny, ${OR_LEAVE}: `));
    return word === 'allow' || word === 'deny' ? { kind: word } : null;
  }
  if (form.kind === 'control') {
    const word = folded(await ask(`Type ask to ask it again, ${OR_LEAVE}: `));
    return word === 'ask' ? { kind: 'ask-again' } : null;
  }
  const questions = questionsOf(form);
  const replies: Reply[] = [];
  for (const [index, question] of questions.entries()) {
    const lead = questions.length > 1 ? `Question ${index + 1}. ` : '';
    const options = question.multiple ? 'options with commas between' : 'an option';
    const what = question.options.length > 0 ? `${options} or your own words` : 'your answer';
    const typed = await ask(`${lead}Type ${what}, ${OR_LEAVE}: `);
    if (typed.trim() === '') return null;
    replies.push(parseReply(typed, question));
  }
  return { kind: 'replies', replies };
}
