import type { Answer, AnswerForm, AnswerOutcome, Pending } from '../core/model/answer';
import type { Agent } from '../core/model/vocabulary';
import type { Fleet } from '../core/monitor/fleet';
import { answerAgent } from '../core/revive/answer';
import { findPending } from '../core/revive/pending';
import { changedMeanwhile, notWaiting, questionsOf } from '../core/wording/answering';
import { serialise } from '../core/wording/json';
import { askForAnswer, describePending, parseReply } from './answer-prompt';
import { defineCommand, type Values } from './command';
import { TerminalPrompter } from './prompter';
import { SOURCE_HELP, SOURCE_OPTIONS, withSettledFleet } from './sources';
import { findAgent, onlyTarget } from './target';
import { EXIT, UsageError, type Terminal } from './terminal';

const OPTIONS = {
  ...SOURCE_OPTIONS,
  allow: { type: 'boolean' },
  deny: { type: 'boolean' },
  reply: { type: 'string', multiple: true },
  'ask-again': { type: 'boolean' },
  call: { type: 'string' },
  json: { type: 'boolean' },
} as const;

type Options = Values<typeof OPTIONS>;

const RULINGS = ['allow', 'deny', 'ask-again'] as const;

const FLAGS_OF_FORM: Record<Exclude<AnswerForm['kind'], 'elsewhere'>, string> = {
  approval: '--allow or --deny',
  questions: 'one --reply for each question',
  message: '--reply',
  control: '--ask-again',
};

export const answerCommand = defineCommand({
  summary: 'Show what an agent waits for, and answer it.',
  help: `Usage: foundling answer <id or name> [options]

It prints the whole call or question. With none of the first four options it asks you at a
terminal, and otherwise answers nothing.

Options:
  --allow, --deny   Let the call run this once, or refuse it. --allow needs --call.
  --reply TEXT      An option's label or number, several with commas between, or your own words.
                    Give one for each question, in order.
  --ask-again       Ask the program that holds a litany call whether it now allows it.
  --call CODE       Answer only if it still waits for what was shown with this code.
  --json            Print the call and the outcome as JSON, and ask nothing.

${SOURCE_HELP}

Exit codes:
  0  it was answered
  1  it was not, or its record does not show that it was
  2  usage error, or a named source cannot be read`,
  options: OPTIONS,
  allowPositionals: true,
  run: (values, terminal, positionals) => {
    const target = onlyTarget('answer', positionals);
    if ([...RULINGS, 'reply' as const].filter((flag) => values[flag]).length > 1)
      throw new UsageError('Give only one of --allow, --deny, --reply and --ask-again.');
    return withSettledFleet(values, terminal, (fleet) => run(fleet, target, values, terminal));
  },
});

async function run(
  fleet: Fleet,
  target: string,
  options: Options,
  terminal: Terminal,
): Promise<number> {
  const { agent, pending } = await findPending(fleet, findAgent(fleet.agents(), target));
  if (pending && !options.json) terminal.print(describePending(agent, pending));
  const prompter = new TerminalPrompter(terminal);
  const choice = await choose(agent, pending, options, terminal);
  const { source, id } = agent;
  const outcome =
    'reason' in choice ? choice : await answerAgent(fleet, { source, id, ...choice }, prompter);
  const isAnswered = outcome.reason === 'answered';
  if (options.json) terminal.print(answerJson(agent, pending, outcome));
  else terminal[isAnswered ? 'print' : 'warn'](outcome.sentence + adviceOn(outcome, pending));
  return (await prompter.turnFinished) && isAnswered ? EXIT.ok : EXIT.attention;
}

/** Returns the person's answer, from the flags or the terminal, or else why there is none. */
async function choose(
  agent: Agent,
  pending: Pending | null,
  options: Options,
  terminal: Terminal,
): Promise<{ fingerprint: string; answer: Answer } | AnswerOutcome> {
  if (!pending) return { reason: 'not-waiting', sentence: notWaiting(agent) };
  const { fingerprint, form } = pending;
  if (options.call !== undefined && options.call.trim().toLowerCase() !== fingerprint)
    return { reason: 'changed', sentence: changedMeanwhile(agent) };
  if (form.kind === 'elsewhere') {
    const page = agent.page === null ? '' : ` Its page is ${agent.page}`;
    return { reason: 'no-way', sentence: form.advice + page };
  }
  const ask = options.json ? null : terminal.ask;
  const answer = answerOfFlags(form, options) ?? (ask && (await askForAnswer(form, ask)));
  return answer
    ? { fingerprint, answer }
    : { reason: 'not-answered', sentence: 'Nothing was answered.' };
}

function answerOfFlags(form: AnswerForm, options: Options): Answer | null {
  const kind = RULINGS.find((flag) => options[flag]);
  // Without a code this would allow whatever waits by now, before the person has seen it.
  if (kind === 'allow' && form.kind === 'approval' && options.call === undefined) return null;
  if (kind) return { kind };
  const questions = questionsOf(form);
  const replies = options.reply?.map((text, index) => parseReply(text, questions[index]));
  return replies ? { kind: 'replies', replies } : null;
}

/** Words the next step in terms of the command's flags. */
function adviceOn({ reason }: AnswerOutcome, pending: Pending | null): string {
  if (!pending || pending.form.kind === 'elsewhere') return '';
  return reason === 'not-answered' || reason === 'unfit'
    ? ` To answer it, give --call ${pending.fingerprint} and ${FLAGS_OF_FORM[pending.form.kind]}.`
    : '';
}

function answerJson(agent: Agent, pending: Pending | null, outcome: AnswerOutcome): string {
  const { harness, source, id, name, page } = agent;
  const shown = pending && {
    call: pending.fingerprint,
    kind: pending.form.kind,
    tool: pending.call?.tool ?? null,
    input: pending.call?.input ?? null,
    reason: pending.reason,
    questions: questionsOf(pending.form),
    control: pending.form.kind === 'control' ? pending.form.control : null,
  };
  return serialise({ harness, source, id, name, page, pending: shown, ...outcome }, 2);
}
