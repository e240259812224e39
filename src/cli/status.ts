import type { Fleet } from '../core/fleet';
import { DEFAULT_QUIET_MINUTES } from '../core/settings';
import { oneLine } from '../core/text';
import type { Agent } from '../core/vocabulary';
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
  options: { json?: boolean; since?: string },
  terminal: Terminal,
): Promise<number> {
  const window = options.since === undefined ? Infinity : parseDuration(options.since);
  await fleet.settle();
  const now = terminal.machine.clock.now();
  const isOld = ({ changedAt }: Agent): boolean => changedAt > 0 && now - changedAt > window;
  const agents = fleet
    .agents()
    .map((agent) => (agent.attention && isOld(agent) ? { ...agent, attention: false } : agent));
  const sources = fleet.sources();
  terminal.print(
    options.json
      ? statusJson(sources, agents)
      : statusTable(sources, agents, fleet.searched(), {
          now,
          quietMinutes: DEFAULT_QUIET_MINUTES,
        }),
  );
  if (reportProblems(fleet, terminal)) return EXIT.error;
  return agents.some(({ attention }) => attention) ? EXIT.attention : EXIT.ok;
}

/** Returns whether a source that the person named is among those that cannot be read. */
export function reportProblems(fleet: Fleet, terminal: Terminal): boolean {
  const failed = fleet.sources().filter(({ problem }) => problem !== null);
  for (const { location, problem } of failed)
    terminal.warn(oneLine(`foundling: ${location}: ${problem ?? ''}`, 2000));
  return failed.some(({ named }) => named);
}

function parseDuration(text: string): number {
  if (!/^(\d+(\.\d+)?[smhdw])+$/.test(text)) {
    throw new UsageError(`--since takes a duration such as 90m, 12h or 2d, not "${text}".`);
  }
  return [...text.matchAll(/([\d.]+)(\w)/g)].reduce(
    (total, [, amount, unit = '']) => total + Number(amount) * (UNIT_MS[unit] ?? 0),
    0,
  );
}
