import { RESUME_IN_TERMINAL } from '../core/model/actions';
import type { Outcome } from '../core/model/outcome';
import type { Agent } from '../core/model/vocabulary';
import type { Fleet } from '../core/monitor/fleet';
import { runAction } from '../core/revive/actions';
import { whyUnsendable } from '../core/revive/eligibility';
import { findLeftovers } from '../core/revive/leftovers';
import { nextStepAfter } from '../core/revive/next-step';
import { sendingWarning, sendingNote } from '../core/revive/preview';
import { recipientOf } from '../core/revive/relay';
import { revive } from '../core/revive/send';
import { outcomeOf } from '../core/wording/outcomes';
import { interruptionWarning, suggestedMessage } from '../core/wording/reviving';
import { nameOf } from '../core/wording/sentences';
import { describeHost } from '../core/wording/sources';
import { oneLine, shellWord } from '../core/wording/text';
import { defineCommand, type Values } from './command';
import { outcomeJson } from './json';
import { TerminalPrompter } from './prompter';
import { SOURCE_HELP, SOURCE_OPTIONS, findAgent, withSettledFleet } from './sources';
import { EXIT, UsageError, type Terminal } from './terminal';

const OPTIONS = {
  ...SOURCE_OPTIONS,
  message: { type: 'string' },
  'no-message': { type: 'boolean' },
  json: { type: 'boolean' },
  force: { type: 'boolean' },
} as const;

export const reviveCommand = defineCommand({
  summary: 'Revive one agent, and wait for its model to answer.',
  help: `Usage: foundling revive <id or name> [options]

Options:
  --message TEXT    What to send. The default suits the case.
  --no-message      Start a driver and send nothing, where the harness can.
  --force           Send even if a message will not help, or may have been sent already.
  --json            Print the outcome as JSON.

${SOURCE_HELP}

Exit codes:
  0  the model answered, or a driver is still waiting for it after 60 s
  1  any other outcome
  2  usage error, or a named source cannot be read`,
  options: OPTIONS,
  allowPositionals: true,
  run: (values, terminal, [target, ...others]) => {
    if (target === undefined || others.length > 0)
      throw new UsageError('revive takes one id or name.');
    const { message, 'no-message': noMessage } = values;
    if (noMessage && message !== undefined)
      throw new UsageError('Give --message or --no-message, not both.');
    const problem = message === undefined ? null : whyUnsendable(message);
    if (problem) throw new UsageError(problem);
    return withSettledFleet(values, terminal, (fleet) =>
      reviveAgent(fleet, target, values, terminal),
    );
  },
});

export async function reviveAgent(
  fleet: Fleet,
  target: string,
  { message, 'no-message': noMessage, force, json }: Values<typeof OPTIONS>,
  terminal: Terminal,
): Promise<number> {
  const agent = findAgent(fleet.agents(), target);
  const { source, id } = agent;
  /** Prints a note. With `--json` it goes to standard error, to keep the output parsable. */
  const note = (text: string | null): void => {
    if (text !== null) terminal[json ? 'warn' : 'print'](text);
  };
  const tell = (outcome: Outcome): void => {
    if (json) terminal.print(outcomeJson(agent, outcome));
    else terminal[isSuccess(outcome) ? 'print' : 'warn'](outcome.sentence + adviceOn(outcome));
  };

  if (agent.state === 'resting' && !agent.debt && !agent.fault && message === undefined) {
    tell(outcomeOf(nameOf(agent), { reason: 'owed-nothing', delivery: 'none' }));
    return EXIT.attention;
  }
  const [leftovers = []] = await findLeftovers([agent], fleet);
  note(interruptionWarning(agent, leftovers));
  note(await (noMessage ? sendingWarning : sendingNote)(fleet, agent));
  const prompter = new TerminalPrompter(terminal);
  const request = {
    source,
    id,
    text: noMessage ? null : (message ?? suggestedMessage(agent)),
    startedAt: terminal.startedAt,
    evenIfItWontHelp: force,
    evenIfAlreadySent: force,
  };
  const outcome = await revive(fleet, request, prompter, { tell });
  if (outcome.terminal) note(await terminalAdvice(fleet, agent));
  const host = fleet.sources().find(({ location }) => location === source)?.host;
  if (host) note(describeHost(host));
  return (await prompter.turnFinished) && isSuccess(outcome) ? EXIT.ok : EXIT.attention;
}

function isSuccess({ kind }: Outcome): boolean {
  return kind === 'revived' || kind === 'sent';
}

/** Words the next step in terms of the command's flags. */
function adviceOn(outcome: Outcome): string {
  const next = nextStepAfter(outcome);
  if (next.kind === 'revive-parent') return ` Its parent is ${oneLine(next.parent)}.`;
  if (next.kind === 'insist') return ' To go ahead anyway, add --force.';
  return outcome.reason === 'owed-nothing' ? ' To write to it anyway, give --message.' : '';
}

/** The shell command that opens the session interactively, if its harness can give one. */
async function terminalAdvice(fleet: Fleet, agent: Agent): Promise<string | null> {
  const { source, id } = recipientOf(agent);
  const request = { action: RESUME_IN_TERMINAL.id, agent: id };
  // The outcome has already said why it cannot be revived, so a second refusal adds nothing.
  const result = await runAction(fleet, source, request).catch(() => null);
  if (result?.kind !== 'terminal') return null;
  const { program, args, cwd, env, consent } = result.command;
  const variables = Object.entries(env).map(([name, value]) =>
    value === null ? `env -u ${name}` : `${name}=${shellWord(value)}`,
  );
  const command = [...variables, ...[program, ...args].map(shellWord)].join(' ');
  const lead = consent ? `${oneLine(consent.detail, 1000)} ` : '';
  return `${lead}To resume it in a terminal:\n  cd ${shellWord(cwd)} && ${command}`;
}
