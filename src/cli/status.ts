import { isDismissed } from '../core/alarms/dismissals';
import { DAY_MS, DEFAULT_QUIET_MINUTES, DEFAULT_SETTINGS } from '../core/model/settings';
import type { Agent } from '../core/model/vocabulary';
import type { Fleet } from '../core/monitor/fleet';
import { findLeftovers } from '../core/revive/leftovers';
import { defineCommand, type Values } from './command';
import { readDismissals } from './dismissed';
import { parseDuration } from './duration';
import { statusJson } from './json';
import { SOURCE_HELP, SOURCE_OPTIONS, reportBlindSpots, withFleet } from './sources';
import { statusTable } from './table';
import { EXIT, type Terminal } from './terminal';

const OPTIONS = {
  ...SOURCE_OPTIONS,
  attention: { type: 'boolean' },
  json: { type: 'boolean' },
  since: { type: 'string' },
  'skip-dismissed': { type: 'boolean' },
} as const;

export const statusCommand = defineCommand({
  summary: 'List every agent, and say which need you.',
  help: `Usage: foundling status [options]

Options:
  --attention       List only the agents that need you.
  --json            Print the list as JSON.
  --since DURATION  Count only evidence this recent, such as 90m, 12h or 2d.
                    Without it, alarms of Claude Code and Codex lapse after 3 days.
  --skip-dismissed  Do not count alarms that were dismissed.

${SOURCE_HELP}

Exit codes:
  0  nothing needs attention
  1  something does, or cannot be watched
  2  usage error, or a named source cannot be read`,
  options: OPTIONS,
  run: (values, terminal) =>
    withFleet(values, terminal, (fleet) => printStatus(fleet, values, terminal)),
});

async function printStatus(
  fleet: Fleet,
  options: Values<typeof OPTIONS>,
  terminal: Terminal,
): Promise<number> {
  const maxAgeMs = options.since === undefined ? Infinity : parseDuration('--since', options.since);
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
  const found = await findLeftovers(agents, fleet);
  const leftovers = new Map(agents.map(({ key }, index) => [key, found[index] ?? []]));
  const listed = options.attention ? agents.filter(({ attention }) => attention) : agents;
  terminal.print(
    options.json
      ? statusJson(sources, listed, leftovers)
      : statusTable(sources, agents, fleet.searched(), {
          now,
          quietMinutes: DEFAULT_QUIET_MINUTES,
          leftovers,
          columns: terminal.columns ?? Infinity,
          onlyAlarms: options.attention === true,
          historyMs: options.since === undefined ? DEFAULT_SETTINGS.alarmDays * DAY_MS : maxAgeMs,
        }),
  );
  const alarm = agents.some(({ attention }) => attention) ? EXIT.attention : EXIT.ok;
  return Math.max(reportBlindSpots(fleet, terminal), alarm);
}
