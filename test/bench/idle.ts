import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runHostSuite } from '../editor/host/run-suite';
import { bigWorkspace } from './big-workspace';
import { lockHolder, report } from './measure';

export async function idle(folder: string) {
  const { ws, ids } = bigWorkspace(join(folder, 'orchard'), 10_000, 30);
  const drivers = await Promise.all(ids.slice(0, 20).map((id) => lockHolder(ws.agent(id).inbox)));
  const result = join(folder, 'result.json');
  try {
    await runHostSuite(join(__dirname, 'idle-suite.ts'), {
      env: { BENCH_ROOT: ws.path, BENCH_RESULT: result },
      timeoutMs: 300_000,
      // The editor would otherwise scan /proc for ports to forward, at several percent of a core.
      settings: { 'remote.autoForwardPortsSource': 'output' },
    });
  } finally {
    for (const driver of drivers) driver.kill();
  }
  const { empty, full, stall, diagnostics } = JSON.parse(readFileSync(result, 'utf8'));
  if (!diagnostics.includes('10,000 agents')) throw new Error('The fleet was not read.');
  report(
    'Idle CPU of the extension host',
    `${full.cpu.toFixed(2)}% of a core; ${empty.cpu.toFixed(2)}% with no source`,
  );
  report(
    'Added memory',
    `${Math.round(full.megabytes - empty.megabytes)} MB, on ${Math.round(empty.megabytes)} MB with no source`,
  );
  report('inotify watches', `${full.watches}; ${empty.watches} with no source`);
  report('Longest stall, first scan included', `${stall.toFixed(0)} ms`);
}
