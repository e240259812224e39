import { isDismissed } from '../core/alarms/dismissals';
import { composeReport } from '../core/history/report';
import { readPeriod } from '../core/history/report-reading';
import type { DeclaredPrices } from '../core/model/prices';
import { DEFAULT_REPORT_HOURS, type Reading } from '../core/model/report';
import type { Fleet } from '../core/monitor/fleet';
import { Journal } from '../core/revive/journal';
import { findLeftovers } from '../core/revive/leftovers';
import { readingProgress } from '../core/wording/report';
import { defineCommand } from './command';
import { readDismissals } from './dismissed';
import { parseDuration } from './duration';
import { PRICE_HELP, PRICE_OPTIONS, pricesOf } from './prices';
import { reportJson } from './report-json';
import { reportText } from './report-text';
import { SOURCE_HELP, SOURCE_OPTIONS, reportBlindSpots, withFleet } from './sources';
import { EXIT, type Terminal } from './terminal';
import { fitLines } from './width';

export const reportCommand = defineCommand({
  summary: 'Say what happened in the last 12 hours, and what it cost.',
  help: `Usage: foundling report [options]

Options:
  --json            Print every agent and revival as JSON.
  --since DURATION  Another period, such as 90m or 2d. Older files are then not read, so
                    older alarms are left out. Without it they are listed, as by status.
${PRICE_HELP}

${SOURCE_HELP}

Exit codes:
  0  nothing needs attention
  1  something does, or cannot be read
  2  usage error, or a named source cannot be read`,
  options: {
    ...SOURCE_OPTIONS,
    ...PRICE_OPTIONS,
    json: { type: 'boolean' },
    since: { type: 'string' },
  },
  run: (values, terminal) => {
    const { clock } = terminal.machine;
    const periodMs = parseDuration('--since', values.since ?? `${DEFAULT_REPORT_HOURS}h`);
    const since = Math.max(0, Math.floor(clock.now() - periodMs));
    const prices = pricesOf(values);
    const run = async (fleet: Fleet): Promise<number> => {
      terminal.progress?.('Finding agents');
      await fleet.readAll();
      const reading = await read(fleet, since, prices, terminal);
      // Verdicts come last, so that they are fresh and any grace has passed during the reading.
      await fleet.settle();
      const dismissals = readDismissals(terminal);
      const agents = fleet
        .agents()
        .map((agent) =>
          agent.attention && isDismissed(agent, dismissals)
            ? { ...agent, attention: false, dismissed: true }
            : agent,
        );
      const report = composeReport(agents, fleet.sources(), reading, clock.now());
      const listed = report.entries.map(({ agent }) => agent);
      const leftovers = await findLeftovers(listed, fleet);
      terminal.print(
        values.json
          ? reportJson(report, leftovers)
          : fitLines(reportText(report, leftovers, fleet, terminal.columns), terminal.columns),
      );
      const isAmiss = listed.some(({ attention }) => attention) || report.problems.length > 0;
      return Math.max(reportBlindSpots(fleet, terminal), isAmiss ? EXIT.attention : EXIT.ok);
    };
    return withFleet(values, terminal, run, values.since === undefined ? undefined : since);
  },
});

async function read(
  fleet: Fleet,
  since: number,
  prices: DeclaredPrices,
  terminal: Terminal,
): Promise<Reading> {
  const steps = readPeriod(fleet, new Journal(terminal.machine.env), since, prices);
  for await (const step of steps) {
    if ('reading' in step) return step.reading;
    terminal.progress?.(readingProgress(step.done, step.total));
  }
  throw new Error('Reading stopped before it was finished.');
}
