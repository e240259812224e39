/** What is said of answering an agent, in the editor and on the command line alike. */

import type { Answer, AnswerForm, Question, Reply } from '../model/answer';
import type { Agent } from '../model/vocabulary';
import { WAITS } from './phrases';
import { nameOf } from './sentences';
import { escapeCharacter, joinSentences, oneLine } from './text';

/** How a remedy names Foundling's own way to answer. */
export const ANSWER_COMMANDS = 'Answer Agent in the editor, or foundling answer';

/** Whatever would be acted on, would not show, or would pass for a plain space or a line break. */
const INVISIBLE = /(?![\n\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

/** Text with nothing left out and nothing hidden: each character that cannot be seen becomes its escape. */
export function visible(text: string): string {
  return text.replace(INVISIBLE, (character) => character.split('').map(escapeCharacter).join(''));
}

/** The same on one line, for a name or a label, which could otherwise pass for several. */
export function visibleLine(text: string): string {
  return visible(text).replaceAll('\n', '\\n');
}

export function pendingTitle(agent: Agent): string {
  return `${nameOf(agent)}: ${WAITS[agent.wait?.kind ?? 'question'].title}`;
}

export function notWaiting(agent: Agent): string {
  const sentence = `${nameOf(agent)} is not waiting for an answer.`;
  return joinSentences([sentence, agent.wait?.remedy]) ?? sentence;
}

export function changedMeanwhile(agent: Agent): string {
  return `${nameOf(agent)} is waiting for something other than what you saw, so nothing was answered.`;
}

export function stillHeld(agent: Agent): string {
  return `The call of ${nameOf(agent)} is still held: the program that checks it has not allowed it.`;
}

/** Says where an agent that Foundling cannot answer can be answered. */
export function adviceElsewhere({ wait, driver, worktree }: Agent): string {
  const pid = driver.kind === 'alive' ? driver.pid : null;
  const folder = worktree === null ? '' : `, working in ${oneLine(worktree, 400)}`;
  const where = pid === null ? null : `Its driver is process ${pid}${folder}.`;
  return joinSentences([wait?.remedy, where]) ?? '';
}

export function controlAdvice({ control }: AnswerForm & { kind: 'control' }): string {
  const program =
    control === null ? 'that tool_control names in workflow.yaml' : `“${visibleLine(control)}”`;
  return `The program ${program} checks this agent's tool calls, and only it can allow this one. Change its rules, then ask it again.`;
}

/** Says what the person gave, as the start of an outcome. */
export function answerGiven(agent: Agent, form: AnswerForm, answer: Answer): string {
  const name = nameOf(agent);
  if (answer.kind !== 'replies')
    return `You ${answer.kind === 'allow' ? 'allowed' : 'denied'} the call of ${name}.`;
  const questions = questionsOf(form);
  const replies = answer.replies.map((reply, index) => `“${replyText(reply, questions[index])}”`);
  return `You answered ${name}: ${replies.join(', ')}.`;
}

export function questionsOf(form: AnswerForm): Question[] {
  if (form.kind === 'message')
    return [{ text: form.question, detail: null, options: [], multiple: false }];
  return form.kind === 'questions' ? form.questions : [];
}

function replyText({ chosen, text }: Reply, question: Question | undefined): string {
  const labels = chosen.map((index) => question?.options[index]?.label);
  return oneLine([...labels, text.trim()].filter(Boolean).join(', '), 80);
}
