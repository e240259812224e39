import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { AppliedDismissals } from '../core/alarms/applied-dismissals';
import { Dismissals } from '../core/alarms/dismissals';
import { EventFeed } from '../core/alarms/feed';
import { sendHeartbeats } from '../core/alarms/heartbeat';
import { tellProgram } from '../core/alarms/program';
import { tellWebhook } from '../core/alarms/webhook';
import type { FleetEvent } from '../core/model/event';
import type { LeftoverProcess } from '../core/model/vocabulary';
import type { FleetMirror } from '../core/monitor/mirror';
import { eventText } from '../core/wording/events';
import { eventJson, serialise } from '../core/wording/json';
import { keepAliveTerms } from '../core/wording/keep-alive';
import { formatTime, oneLine } from '../core/wording/text';
import { errorMessage } from '../system/errors';
import { FleetClient } from '../worker/client';
import type { Prompts } from '../worker/protocol';
import { defineCommand } from './command';
import { reportBlindSpots } from './sources';
import { EXIT, UsageError, type Terminal } from './terminal';
import {
  WATCH_OPTIONS,
  WATCH_OPTIONS_HELP,
  planWatch,
  type WatchPlan,
  type WatchValues,
} from './watch-options';

/** How long a delivery that is under way may delay the exit. What it cuts off stays in the outbox. */
const LINGER_MS = 1000;
/** How long the search for leftover processes may delay a line of JSON. */
const LEFTOVERS_MS = 5000;
const EVENT_WIDTH = 'revive-failed'.length;
const DRY_RUN = 'This is a dry run: no agent is revived, and nobody is told.';

export const watchCommand = defineCommand({
  summary: 'Keep watching, print each event, and tell or revive as asked.',
  help: `Usage: foundling watch [options]

${WATCH_OPTIONS_HELP}

Without --revive, it revives only what Keep Alive is on for.

Exit codes:
  0  it was ended by SIGINT or SIGTERM, or its output was closed
  2  usage error, or a named source cannot be read at the start`,
  options: WATCH_OPTIONS,
  // They are refused here, since the parser's own error would repeat what may be a secret address.
  allowPositionals: true,
  run: (values, terminal, positionals) => {
    if (positionals.length > 0) throw new UsageError('watch takes only options.');
    return watch(planWatch(values, terminal.machine), values, terminal);
  },
});

async function watch(plan: WatchPlan, values: WatchValues, terminal: Terminal): Promise<number> {
  const { env, log } = terminal.machine;
  const { settings, webhook, exec, heartbeat, quietMinutes } = plan;
  const { 'dry-run': dryRun = false, 'with-quotes': withQuotes = false } = values;
  const reportProblem = (problem: string): void =>
    terminal.warn(`foundling: ${oneLine(problem, 2000)}`);
  const prompts: Prompts = {
    confirmAttached: () => Promise.resolve(false),
    choose: () => Promise.resolve(null),
    reportFailure: reportProblem,
  };
  // V8's optimising compiler holds on to about 10 MB, and a watcher is nearly always idle.
  setFlagsFromString('--no-opt');
  const client = new FleetClient(join(__dirname, 'worker.js'), settings, prompts, log);
  const { mirror } = client;
  const end = untilEnded(mirror, values, terminal);
  const report = (error: unknown): void => reportProblem(errorMessage(error));
  const print = values.json ? jsonPrinter(terminal, client) : linePrinter(terminal);
  const parts: { dispose(): void }[] = [
    client,
    new AppliedDismissals(mirror, new Dismissals(env), report, { readOnly: dryRun }),
    new EventFeed(mirror, { quietMinutes, dryRun }, (events) => end.isRefused() || print(events)),
  ];
  if (!dryRun) {
    const telling = { env, log, reportProblem, withQuotes, quietMinutes: () => quietMinutes };
    if (webhook !== null) parts.push(tellWebhook(mirror, webhook, telling));
    if (exec !== null) parts.push(tellProgram(mirror, exec, telling));
    if (heartbeat !== null) parts.push(sendHeartbeats(mirror, heartbeat, reportProblem));
  }
  const code = await end.code;
  for (const part of parts) part.dispose();
  setTimeout(() => process.exit(), LINGER_MS).unref();
  return code;
}

/** Waits for a signal, for the output to close, or for the first reading to fail on a named source. */
function untilEnded(
  mirror: FleetMirror,
  values: WatchValues,
  terminal: Terminal,
): { code: Promise<number>; isRefused(): boolean } {
  let isRefused = false;
  const code = new Promise<number>((resolve) => {
    process.on('SIGINT', () => resolve(EXIT.ok)).on('SIGTERM', () => resolve(EXIT.ok));
    process.stdout.once('error', () => resolve(EXIT.ok));
    const start = mirror.onChange(() => {
      if (!mirror.ready) return;
      start.dispose();
      isRefused = mirror.sources.some(({ named, problem }) => named && problem !== null);
      if (isRefused) resolve(reportBlindSpots({ sources: () => mirror.sources }, terminal));
      else if (values['dry-run']) terminal.warn(DRY_RUN);
      else if (values.revive) terminal.warn(keepAliveTerms(mirror.keepAlive.dailyCap));
    });
  });
  return { code, isRefused: () => isRefused };
}

function linePrinter(terminal: Terminal): (events: readonly FleetEvent[]) => void {
  const lineOf = (event: FleetEvent): string =>
    `${formatTime(event.time)}  ${event.event.padEnd(EVENT_WIDTH)}  ${eventText(event)}`;
  return (events) => terminal.print(events.map(lineOf).join('\n'));
}

function jsonPrinter(
  terminal: Terminal,
  client: FleetClient,
): (events: readonly FleetEvent[]) => void {
  const inOrder = pLimit(1);
  const leftoversOf = async (events: readonly FleetEvent[]): Promise<LeftoverProcess[][]> => {
    const agents = events.map(({ agent }) => ({
      source: agent?.source ?? '',
      id: agent?.id ?? '',
    }));
    return events.some(({ agent }) => agent) ? client.calls.leftovers(agents) : [];
  };
  return (events) =>
    void inOrder(async () => {
      // An event is printed even while the monitor is restarting, or stuck.
      const leftovers = await Promise.race([
        leftoversOf(events).catch(() => []),
        sleep(LEFTOVERS_MS, [], { ref: false }),
      ]);
      const lines = events.map((event, index) => serialise(eventJson(event, leftovers[index])));
      terminal.print(lines.join('\n'));
    });
}
