/** The options of `watch`, which `service` takes too. */

import { resolve, sep } from 'node:path';
import { ADDRESS_VARIABLES, whyBadAddress } from '../core/alarms/addresses';
import { DEFAULT_QUIET_MINUTES, type Settings } from '../core/model/settings';
import type { Machine } from '../system/machine';
import { variable, type Environment } from '../system/paths';
import { findPrograms, programsAt, searchPath } from '../system/programs';
import type { Values } from './command';
import { parseDuration } from './duration';
import { SOURCE_HELP, SOURCE_OPTIONS, settingsOf } from './sources';
import { UsageError } from './terminal';

export const WATCH_OPTIONS = {
  ...SOURCE_OPTIONS,
  revive: { type: 'boolean' },
  'dry-run': { type: 'boolean' },
  json: { type: 'boolean' },
  webhook: { type: 'string' },
  exec: { type: 'string' },
  heartbeat: { type: 'string' },
  'with-quotes': { type: 'boolean' },
  'quiet-after': { type: 'string' },
  since: { type: 'string' },
} as const;

export const WATCH_OPTIONS_HELP = `Options:
  --revive          Keep every watched agent alive. This spends tokens.
  --dry-run         Print what --revive would do. No agent is revived, and nobody is told.
  --json            Print each event as a line of JSON.
  --webhook URL     Post each burst of events there, as Slack and Mattermost take it.
                    Other users can see a command line, so prefer ${ADDRESS_VARIABLES.webhook}.
  --exec PROGRAM    Run it for each burst, with no shell, and the same JSON on its input.
  --heartbeat URL   Fetch it every minute while nothing is unwatched. Or set ${ADDRESS_VARIABLES.heartbeat}.
  --with-quotes     Let the webhook and the program have agents' own words, and names
                    that were taken from prompts.
  --quiet-after DURATION
                    Tell of a driven agent that writes nothing for so long. The default is
                    ${DEFAULT_QUIET_MINUTES}m, and 0 turns it off.
  --since DURATION  Let alarms of Claude Code and Codex lapse after so long. The default is 3d.

${SOURCE_HELP}`;

export type WatchValues = Values<typeof WATCH_OPTIONS>;

export interface WatchPlan {
  settings: Settings;
  webhook: string | null;
  heartbeat: string | null;
  /** The absolute path of the program. */
  exec: string | null;
  quietMinutes: number;
}

/** Checks the options, and fills them in from the environment. Throws a `UsageError`. */
export function planWatch(values: WatchValues, machine: Machine): WatchPlan {
  const { revive = false, 'dry-run': dryRun = false, exec, 'quiet-after': quietAfter } = values;
  return {
    settings: { ...settingsOf(values, machine), watcher: { revivesAll: revive || dryRun, dryRun } },
    webhook: addressOf('webhook', values, machine.env),
    heartbeat: addressOf('heartbeat', values, machine.env),
    exec: exec === undefined ? null : locateProgram(exec, machine.env),
    quietMinutes: quietAfter === undefined ? DEFAULT_QUIET_MINUTES : minutesOf(quietAfter),
  };
}

function addressOf(
  option: keyof typeof ADDRESS_VARIABLES,
  values: WatchValues,
  env: Environment,
): string | null {
  const address = values[option] ?? variable(env, ADDRESS_VARIABLES[option]);
  if (address === null) return null;
  const problem = whyBadAddress(address);
  if (problem === null) return address.trim();
  const origin = values[option] === undefined ? ADDRESS_VARIABLES[option] : `--${option}`;
  throw new UsageError(`${origin}: ${problem}`);
}

function locateProgram(name: string, env: Environment): string {
  const [program] =
    name.includes(sep) || name.includes('/')
      ? programsAt(resolve(name), env)
      : findPrograms(name, searchPath(env), env);
  if (program !== undefined) return program;
  throw new UsageError(
    `--exec: "${name}" is not a program that can be run. Give its path or its name, with no arguments.`,
  );
}

function minutesOf(duration: string): number {
  return duration === '0' ? 0 : parseDuration('--quiet-after', duration) / 60_000;
}
