import { Dismissals, isDismissed, type Dismissed } from '../core/alarms/dismissals';
import { DAY_MS, DEFAULT_QUIET_MINUTES, DEFAULT_SETTINGS } from '../core/model/settings';
import type { Agent } from '../core/model/vocabulary';
import type { Fleet } from '../core/monitor/fleet';
import { findLeftovers } from '../core/revive/leftovers';
import { oneLine } from '../core/wording/text';
import { errorMessage } from '../system/errors';
import { statusJson } from './json';
import { statusTable } from './table';
import { EXIT, UsageError, type Terminal } from './terminal';

const UNIT_MS: Readonly<Record<string, number>> = {
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
  w: 604_800_000,
};

export async function statusCommand(
  fleet: Fleet,
  options: { json?: boolean; since?: string; 'skip-dismissed'?: boolean },
  terminal: Terminal,
): Promise<number> {
  const maxAgeMs = options.since === undefined ? Infinity : parseDuration(options.since);
  await fleet.settle();
  const now = terminal.machine.clock.now();
  const isOld = ({ changedAt }: Agent): boolean => changedAt > 0 && now - changedAt > maxAgeMs;
  const dismissals = readDismissals(terminal);
  const agents = fleet.agents().map((agent) => {
    if (!agent.attention) return agent;
    const dismissed = isDismissed(agent, dismissals);
    const skipped = isOld(agent) || (dismissed && options['skip-dismissed'] === true);
    return { ...agent, dismissed, attention: !skipped };
  });
  const sources = fleet.sources();
  const found = await findLeftovers(agents, terminal.machine);
  const leftovers = new Map(agents.map(({ key }, index) => [key, found[index] ?? []]));
  terminal.print(
    options.json
      ? statusJson(sources, agents, leftovers)
      : statusTable(sources, agents, fleet.searched(), {
          now,
          quietMinutes: DEFAULT_QUIET_MINUTES,
          leftovers,
          historyMs: options.since === undefined ? DEFAULT_SETTINGS.alarmDays * DAY_MS : maxAgeMs,
        }),
  );
  const alarm = agents.some(({ attention }) => attention) ? EXIT.attention : EXIT.ok;
  return Math.max(reportBlindSpots(fleet, terminal), alarm);
}

/** Reads the dismissals. If that fails it says so and returns none, so that no alarm is hidden. */
function readDismissals(terminal: Terminal): Dismissed {
  try {
    return new Dismissals(terminal.machine.env).read();
  } catch (error) {
    terminal.warn(oneLine(`foundling: No alarm counts as dismissed: ${errorMessage(error)}`, 2000));
    return new Map();
  }
}

/** Says what is not being watched, and returns the exit code that it calls for. */
export function reportBlindSpots(fleet: Fleet, terminal: Terminal): number {
  let code: number = EXIT.ok;
  for (const { location, named, problem, gap } of fleet.sources()) {
    const reason = problem ?? gap;
    if (reason === null) continue;
    terminal.warn(oneLine(`foundling: Not watching ${location}: ${reason}`, 2000));
    code = Math.max(code, named && problem !== null ? EXIT.error : EXIT.attention);
  }
  return code;
}

export function parseDuration(text: string): number {
  if (!/^(\d+(\.\d+)?[smhdw])+$/.test(text)) {
    throw new UsageError(`--since takes a duration such as 90m, 12h or 2d, not "${text}".`);
  }
  return [...text.matchAll(/([\d.]+)(\w)/g)].reduce(
    (total, [, amount, unit = '']) => total + Number(amount) * (UNIT_MS[unit] ?? 0),
    0,
  );
}
