import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runHostSuite } from '../editor/host/run-suite';
import { bigWorkspace } from './big-workspace';
import { lockHolder, report } from './measure';

const RUNS = 3;

export async function idle(folder: string) {
  const { ws, ids } = bigWorkspace(join(folder, 'orchard'), 10_000, 30);
  const drivers = await Promise.all(ids.slice(0, 20).map((id) => lockHolder(ws.agent(id).inbox)));
  const result = join(folder, 'result.json');
  const runs: any[] = [];
  try {
    while (runs.length < RUNS) {
      await runHostSuite(join(__dirname, 'idle-suite.ts'), {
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
  const each = (measure: string, figure: (run: any) => number | string) =>
    report(`${measure}, in each run`, runs.map(figure).join(', '));
  each('Idle CPU of the extension host (% of a core)', ({ full }) => full.cpu.toFixed(2));
  each('The same with no source', ({ empty }) => empty.cpu.toFixed(2));
  each('Added memory (MB)', ({ full, empty }) => Math.round(full.megabytes - empty.megabytes));
  each('inotify watches', ({ full }) => full.watches);
  each('Longest stall, first scan included (ms)', ({ stall }) => Math.round(stall));
}
