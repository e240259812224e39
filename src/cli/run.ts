import { parseArgs } from 'node:util';
import { version } from '../../package.json';
import { DAY_MS, DEFAULT_SETTINGS, isChosen } from '../core/model/settings';
import { Fleet } from '../core/monitor/fleet';
import { Journal } from '../core/revive/journal';
import { noSuchHarness } from '../core/wording/sources';
import { oneLine } from '../core/wording/text';
import { allHarnesses } from '../harnesses';
import { errorCode, errorMessage } from '../system/errors';
import { variable } from '../system/paths';
import { reviveCommand } from './revive';
import { parseDuration, statusCommand } from './status';
import { EXIT, UsageError, type Terminal } from './terminal';

const HELP = `Finds AI agents whose driver has died, and revives them.

Usage:
  foundling status [--json] [--since DURATION] [--skip-dismissed]
                   [--harness NAME]... [--root DIR]... [--iterate URL]...
  foundling revive <id or name> [--message TEXT | --no-message] [--force] [--json]
                   [--harness NAME]... [--root DIR]... [--iterate URL]...

Options:
  --harness NAME    Read only claude, codex, litany, dsh or iterate. Repeatable.
  --root DIR        Read only this litany workspace, this home of Claude Code, Codex or dsh,
                    or this folder of them. Repeatable.
  --iterate URL     Read only this iterate deployment, with the token in ITERATE_BEARER_TOKEN.
  --json            Print every agent, or the revival's outcome, as JSON.
  --since DURATION  Count only evidence this recent, such as 90m, 12h or 2d.
                    Without it, alarms of Claude Code and Codex lapse after 3 days.
  --skip-dismissed  Do not count alarms that were dismissed in the editor.
  --message TEXT    What to send. The default suits the case.
  --no-message      Start a driver and send nothing, where the harness can.
  --force           Send even if a message will not help, or may have been sent already.
  --verbose         Print Foundling's own log on standard error.
  --help, --version

Exit codes:
  status  0 nothing needs attention, 1 something does, or cannot be watched
  revive  0 the model answered, or a driver is still waiting for it after 60 s; 1 otherwise
  both    2 usage error, or a named source cannot be read`;

const COMMON_OPTIONS = {
  harness: { type: 'string', multiple: true },
  root: { type: 'string', multiple: true },
  iterate: { type: 'string', multiple: true },
  verbose: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
} as const;

interface CommonOptions {
  harness?: string[];
  since?: string;
  root?: string[];
  iterate?: string[];
  verbose?: boolean;
}

/** Runs one command line, and returns its exit code. */
export async function runCommand(argv: readonly string[], terminal: Terminal): Promise<number> {
  try {
    return await dispatch(argv, terminal);
  } catch (error) {
    const misused =
      error instanceof UsageError || String(errorCode(error)).startsWith('ERR_PARSE_ARGS');
    terminal.warn(
      `foundling: ${oneLine(errorMessage(error), 1000)}${misused ? '\nSee foundling --help.' : ''}`,
    );
    return EXIT.error;
  }
}

async function dispatch(
  [command, ...args]: readonly string[],
  terminal: Terminal,
): Promise<number> {
  const say = (text: string): number => {
    terminal.print(text);
    return EXIT.ok;
  };
  switch (command) {
    case 'status': {
      const options = {
        ...COMMON_OPTIONS,
        json: { type: 'boolean' },
        since: { type: 'string' },
        'skip-dismissed': { type: 'boolean' },
      } as const;
      const { values } = parseArgs({ args, options });
      if (values.help) return say(HELP);
      return withFleet(values, terminal, (fleet) => statusCommand(fleet, values, terminal));
    }
    case 'revive': {
      const options = {
        ...COMMON_OPTIONS,
        message: { type: 'string' },
        'no-message': { type: 'boolean' },
        json: { type: 'boolean' },
        force: { type: 'boolean' },
      } as const;
      const { values, positionals } = parseArgs({
        args: attachMessage(args),
        options,
        allowPositionals: true,
      });
      if (values.help) return say(HELP);
      const [target] = positionals;
      if (target === undefined || positionals.length > 1)
        throw new UsageError('revive takes one id or name.');
      return withFleet(values, terminal, (fleet) => reviveCommand(fleet, target, values, terminal));
    }
    case '--help':
    case '-h':
    case 'help':
      return say(HELP);
    case '--version':
      return say(version);
    default:
      throw new UsageError(
        command === undefined
          ? 'Name a command: status or revive.'
          : `There is no command "${command}".`,
      );
  }
}

/**
 * Joins `--message` to its text, since `parseArgs` takes a value that starts with a dash only so.
 */
function attachMessage(args: string[]): string[] {
  const at = args.indexOf('--message');
  const text = at === -1 ? undefined : args[at + 1];
  return text === undefined ? args : args.toSpliced(at, 2, `--message=${text}`);
}

async function withFleet(
  { harness: chosen = [], root: roots = [], iterate = [], since, verbose }: CommonOptions,
  terminal: Terminal,
  use: (fleet: Fleet) => Promise<number>,
): Promise<number> {
  const { machine } = terminal;
  if (verbose) terminal.showLog();
  if (roots.includes('')) throw new UsageError('--root needs a folder.');
  const harnesses = allHarnesses(machine);
  const names = harnesses.map(({ name }) => name);
  const unknown = chosen.find((name) => !names.includes(name));
  if (unknown !== undefined) throw new UsageError(`${noSuchHarness(unknown, names)}.`);
  if (iterate.length > 0 && !isChosen({ harnesses: chosen }, 'iterate'))
    throw new UsageError('With --iterate, --harness must include iterate.');
  const token = variable(machine.env, 'ITERATE_BEARER_TOKEN')?.trim() ?? null;
  const remotes = iterate.map((address) => ({
    harness: 'iterate',
    address,
    token,
    login: null,
    projects: [],
  }));
  const fleet = new Fleet(harnesses, machine, new Journal(machine.env, machine.log), {
    ...DEFAULT_SETTINGS,
    harnesses: chosen,
    alarmDays: since === undefined ? DEFAULT_SETTINGS.alarmDays : parseDuration(since) / DAY_MS,
    roots,
    remotes,
    defaultRoots: roots.length + remotes.length === 0,
  });
  try {
    return await use(fleet);
  } finally {
    fleet.close();
  }
}
