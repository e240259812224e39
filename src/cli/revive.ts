import type { Fleet } from '../core/monitor/fleet';
import { whyUnsendable } from '../core/revive/eligibility';
import { findLeftovers } from '../core/revive/leftovers';
import { sendingWarning, sendingNote } from '../core/revive/preview';
import { outcomeOf } from '../core/wording/outcomes';
import { interruptionWarning, suggestedMessage } from '../core/wording/reviving';
import { nameOf } from '../core/wording/sentences';
import { defineCommand, type Values } from './command';
import { confirmAndEnd } from './end-tool';
import { OutcomePrinter, sendAndFollow } from './follow';
import { reviveEveryAgent } from './revive-all';
import { SOURCE_HELP, SOURCE_OPTIONS, withSettledFleet } from './sources';
import { findAgent } from './target';
import { EXIT, UsageError, type Terminal } from './terminal';

/** The options that override a safeguard, or suit only some agents. `--all` takes none of them. */
const FOR_ONE_AGENT = {
  'no-message': { type: 'boolean' },
  force: { type: 'boolean' },
  'end-tool': { type: 'boolean' },
} as const;

const OPTIONS = {
  ...SOURCE_OPTIONS,
  ...FOR_ONE_AGENT,
  message: { type: 'string' },
  json: { type: 'boolean' },
  yes: { type: 'boolean' },
  all: { type: 'boolean' },
  'dry-run': { type: 'boolean' },
} as const;

export const reviveCommand = defineCommand({
  summary: 'Revive one agent, or all that a message would help.',
  help: `Usage: foundling revive <id or name> [options]
       foundling revive --all [--dry-run] [--message TEXT] [--json]

Options:
  --message TEXT    What to send. The default suits the case.
  --no-message      Start a driver and send nothing, where the harness can.
  --force           Send even if a message will not help, or may have been sent already.
  --end-tool        First end its leftover tool, as end-tool does. If that fails, send nothing.
  --yes             With --end-tool, do not ask.
  --all             Revive every agent that needs only a message, and say which are skipped.
  --dry-run         With --all, say whom it would revive, and send nothing.
  --json            Print the outcome as JSON.

${SOURCE_HELP}

Exit codes:
  0  the model answered, or a driver is still waiting for it after 60 s
  1  any other outcome; with --all, also if an alarm is left or could be hidden
  2  usage error, or a named source cannot be read`,
  options: OPTIONS,
  allowPositionals: true,
  run: (values, terminal, positionals) => {
    checkUsage(values, positionals);
    const [target] = positionals;
    return withSettledFleet(values, terminal, async (fleet, blindCode) =>
      target === undefined
        ? Math.max(await reviveEveryAgent(fleet, values, terminal), blindCode)
        : reviveAgent(fleet, target, values, terminal),
    );
  },
});

function checkUsage(values: Values<typeof OPTIONS>, positionals: readonly string[]): void {
  const { all, message } = values;
  if (positionals.length !== (all ? 0 : 1))
    throw new UsageError('revive takes one id or name, or else --all.');
  const forOne = Object.keys(FOR_ONE_AGENT).find((name) => name in values);
  if (all && forOne) throw new UsageError(`--${forOne} is for one agent, and not for --all.`);
  if (!all && values['dry-run']) throw new UsageError('--dry-run goes with --all.');
  if (values.yes && !values['end-tool']) throw new UsageError('--yes goes with --end-tool.');
  if (values['no-message'] && message !== undefined)
    throw new UsageError('Give --message or --no-message, not both.');
  const problem = message === undefined ? null : whyUnsendable(message);
  if (problem) throw new UsageError(problem);
}

export async function reviveAgent(
  fleet: Fleet,
  target: string,
  {
    message,
    'no-message': noMessage,
    force,
    json,
    'end-tool': endsTool,
    yes,
  }: Values<typeof OPTIONS>,
  terminal: Terminal,
): Promise<number> {
  const agent = findAgent(fleet.agents(), target);
  const printer = new OutcomePrinter(terminal, json);
  if (agent.state === 'resting' && !agent.debt && !agent.fault && message === undefined) {
    printer.tell(agent, outcomeOf(nameOf(agent), { reason: 'owed-nothing', delivery: 'none' }));
    return EXIT.attention;
  }
  const [leftovers = []] = await findLeftovers([agent], fleet);
  if (endsTool && leftovers.length > 0) {
    const { cleared, report: detail } = await confirmAndEnd(
      fleet,
      agent,
      leftovers,
      { yes },
      terminal,
    );
    if (!cleared) {
      printer.tell(
        agent,
        outcomeOf(nameOf(agent), { reason: 'tool-running', delivery: 'none', detail }),
      );
      return EXIT.attention;
    }
    printer.note(detail);
  }
  printer.note(interruptionWarning(agent, endsTool ? [] : leftovers));
  printer.note(await (noMessage ? sendingWarning : sendingNote)(fleet, agent));
  const request = {
    text: noMessage ? null : (message ?? suggestedMessage(agent)),
    evenIfItWontHelp: force,
    evenIfAlreadySent: force,
  };
  return sendAndFollow(fleet, agent, request, printer);
}
