/** The options that choose what to read, and the fleet that they describe. */

import { withoutAddresses } from '../core/alarms/addresses';
import { DAY_MS, DEFAULT_SETTINGS, isChosen, type Settings } from '../core/model/settings';
import type { SourceStatus } from '../core/model/vocabulary';
import type { Fleet } from '../core/monitor/fleet';
import { noSuchHarness } from '../core/wording/sources';
import { oneLine } from '../core/wording/text';
import { HARNESS_NAMES } from '../harnesses/names';
import type { Machine } from '../system/machine';
import { variable } from '../system/paths';
import type { Values } from './command';
import { parseDuration } from './duration';
import { EXIT, UsageError, type Terminal } from './terminal';

export const ITERATE_TOKEN_VARIABLE = 'ITERATE_BEARER_TOKEN';

export const SOURCE_OPTIONS = {
  harness: { type: 'string', multiple: true },
  root: { type: 'string', multiple: true },
  iterate: { type: 'string', multiple: true },
} as const;

export const SOURCE_HELP = `Sources (each option can be repeated):
  --harness NAME    Read only claude, codex, litany, dsh or iterate.
  --root DIR        Read only this litany workspace, this home of Claude Code, Codex or dsh,
                    or this folder of them.
  --iterate URL     Read only this iterate deployment, with the token in ${ITERATE_TOKEN_VARIABLE}.`;

type SourceValues = Values<typeof SOURCE_OPTIONS> & { since?: string };

/** Throws a `UsageError` for options that name no source. */
export function settingsOf(
  { harness: chosen = [], root: roots = [], iterate = [], since }: SourceValues,
  machine: Machine,
): Settings {
  if (roots.includes('')) throw new UsageError('--root needs a folder.');
  const unknown = chosen.find((name) => !HARNESS_NAMES.includes(name));
  if (unknown !== undefined) throw new UsageError(`${noSuchHarness(unknown, HARNESS_NAMES)}.`);
  if (iterate.length > 0 && !isChosen({ harnesses: chosen }, 'iterate'))
    throw new UsageError('With --iterate, --harness must include iterate.');
  const token = variable(machine.env, ITERATE_TOKEN_VARIABLE)?.trim() ?? null;
  const remotes = iterate.map((address) => ({
    harness: 'iterate',
    address,
    token,
    login: null,
    projects: [],
  }));
  return {
    ...DEFAULT_SETTINGS,
    harnesses: chosen,
    alarmDays:
      since === undefined ? DEFAULT_SETTINGS.alarmDays : parseDuration('--since', since) / DAY_MS,
    roots,
    remotes,
    defaultRoots: roots.length + remotes.length === 0,
  };
}

/** Gives `use` a fleet that has not been read yet, and closes it afterwards. For `since`, see `Settings`. */
export async function withFleet(
  values: SourceValues,
  terminal: Terminal,
  use: (fleet: Fleet) => Promise<number>,
  since?: number,
): Promise<number> {
  const machine = { ...terminal.machine, env: withoutAddresses(terminal.machine.env) };
  const settings = { ...settingsOf(values, machine), since };
  // `watch` has its fleet in a worker, and would hold a second copy of all this in memory.
  const { Fleet } = await import('../core/monitor/fleet');
  const { Journal } = await import('../core/revive/journal');
  const { allHarnesses } = await import('../harnesses');
  const journal = new Journal(machine.env, machine.log);
  const fleet = new Fleet(allHarnesses(machine), machine, journal, settings);
  try {
    return await use(fleet);
  } finally {
    fleet.close();
  }
}

/**
 * Gives `use` a fleet that has its verdicts, unless a named source cannot be read. `blindCode` is
 * the least exit code for a command that speaks for all of its sources.
 */
export function withSettledFleet(
  values: SourceValues,
  terminal: Terminal,
  use: (fleet: Fleet, blindCode: number) => Promise<number>,
): Promise<number> {
  return withFleet(values, terminal, async (fleet) => {
    await fleet.settle();
    const blindCode = reportBlindSpots(fleet, terminal);
    return blindCode === EXIT.error ? blindCode : use(fleet, blindCode);
  });
}

/** Says what is not being watched, and returns the exit code that it calls for. */
export function reportBlindSpots(
  fleet: { sources(): readonly SourceStatus[] },
  terminal: Terminal,
): number {
  let code: number = EXIT.ok;
  for (const { location, named, problem, gap } of fleet.sources()) {
    const reason = problem ?? gap;
    if (reason === null) continue;
    terminal.warn(oneLine(`foundling: Not watching ${location}: ${reason}`, 2000));
    code = Math.max(code, named && problem !== null ? EXIT.error : EXIT.attention);
  }
  return code;
}
