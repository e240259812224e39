/** What 10,000 agents cost a real extension host: while it takes them in, and once it is idle. */

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runHostSuite } from '../editor/host/run-suite';
import { bigWorkspace } from '../support/big-workspace';
import { lockHolder } from '../support/lock-holder';
import { report } from './measure';

/** Runs a suite in `count` new editors, and returns a function that reports one figure of each run. */
async function runInEditors(folder: string, suite: string, count: number) {
  const { ws, ids } = bigWorkspace(join(folder, 'orchard'), 10_000, 30);
  const drivers = await Promise.all(ids.slice(0, 20).map((id) => lockHolder(ws.agent(id).inbox)));
  const result = join(folder, 'result.json');
  const runs: any[] = [];
  try {
    while (runs.length < count) {
      await runHostSuite(join(__dirname, suite), {
        env: { BENCH_ROOT: ws.path, BENCH_RESULT: result },
        timeoutMs: 400_000,
        // The editor would otherwise scan /proc for ports to forward, at several percent of a core.
        settings: { 'remote.autoForwardPortsSource': 'output' },
      });
      runs.push(JSON.parse(readFileSync(result, 'utf8')));
      if (!runs.at(-1).diagnostics.includes('10,000 agents'))
        throw new Error('The fleet was not read.');
    }
  } finally {
    for (const driver of drivers) driver.kill();
  }
  return (measure: string, figure: (run: any) => number | string) =>
    report(`${measure}, in each run`, runs.map(figure).join(', '));
}

export async function idle(folder: string) {
  const each = await runInEditors(folder, 'idle-suite.ts', 3);
  each("Idle CPU of the monitor's thread (% of a core)", ({ full }) => full.monitor.toFixed(2));
  each('The same of the whole extension host', ({ full }) => full.cpu.toFixed(2));
  each('The whole extension host with no source', ({ empty }) => empty.cpu.toFixed(2));
  each('Added memory (MB)', ({ full, empty }) => Math.round(full.megabytes - empty.megabytes));
  each('inotify watches', ({ full }) => full.watches);
}

export async function stalls(folder: string) {
  const each = await runInEditors(folder, 'stalls-suite.ts', 5);
  each('Longest stall (ms)', ({ stall }) => Math.round(stall));
}
