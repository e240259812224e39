/** A report on a month of Claude Code: its time beside ccusage's, and a death while it is read. */

import { join } from 'node:path';
import type { EditorWindow } from '../editor/support/window';
import { installCcusage, killToBanner, timed, writeHome } from './homes';
import { median, report, until } from './measure';

const RUNS = 7;

function reportOver(period: string) {
  return ['--max-old-space-size=300', 'dist/cli.js', 'report', '--json', '--since', period];
}

async function isReading(window: EditorWindow) {
  return (await window.webview().locator('body').getAttribute('aria-busy')) === 'true';
}

async function readAMonth(window: EditorWindow) {
  await window.runCommand('Show Report');
  await window.webview().locator('#period').selectOption('Last 30 days');
  await until(() => isReading(window));
}

export async function fullReport(user: string) {
  const home = join(user, '.claude');
  writeHome(home, 'claude');
  const commands = [
    reportOver('31d'),
    [await installCcusage(), 'claude', 'session', '--offline', '--json'],
    reportOver('12h'),
  ];
  // The sessions that end in a call are alarms within the period, so the report exits 1.
  const run = (args: string[]) => timed(user, args, [0, 1]);
  const [ours, theirs] = commands.map((args) => JSON.parse(run(args).stdout).totals);
  if (ours.output !== theirs.outputTokens || ours.cacheRead !== theirs.cacheReadTokens)
    throw new Error(`The totals differ: ${JSON.stringify({ ours, theirs })}`);
  const runs = Array.from({ length: RUNS }, () => commands.map((args) => run(args).ms));
  const [month, peer, night] = commands.map((_, at) =>
    Math.round(median(runs.map((ms) => ms[at]))),
  );
  report(
    'report on a month',
    `${month} ms; ccusage ${peer} ms; ${(month / peer).toFixed(1)} times`,
  );
  report('report on 12 hours', `${night} ms`);
  const busy = { start: readAMonth, isRunning: isReading };
  report('kill to banner during a report (ms)', await killToBanner(home, 'claude', busy));
}
