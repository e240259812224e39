/** What one new litany agent costs the monitor, in a workspace that already has many. */

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bundleOf } from '../support/bundle';
import { answered, asked } from '../support/litany';
import { bigWorkspace } from '../support/big-workspace';
import type { Sample } from './fleet-watcher';
import { report, until } from './measure';

const BIRTHS = 20;
const SETTLE_MS = 10_000;

/** The CPU time of a process and of the programs that it has run. */
function cpuMsOf(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return 10 * fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0);
}

export async function birth(folder: string) {
  for (const count of [50, 5000]) {
    const { ws, ids } = bigWorkspace(join(folder, `w${count}`), count);
    const watcher = fork(
      bundleOf('test/bench/fleet-watcher.ts'),
      [folder, JSON.stringify([ws.path])],
      { env: { HOME: folder, PATH: process.env.PATH }, execArgv: [] },
    );
    const sample = async (): Promise<Sample> => {
      watcher.send('sample');
      return (await once(watcher, 'message'))[0];
    };
    /** Does `act` once a second, and returns the watcher's CPU time for each. */
    const costOf = async (act: (index: number) => unknown) => {
      const before = cpuMsOf(watcher.pid!);
      for (let index = 0; index < BIRTHS; index++) {
        act(index);
        await sleep(1000);
      }
      return `${((cpuMsOf(watcher.pid!) - before) / BIRTHS).toFixed(1)} ms of CPU`;
    };
    await until(async () => (await sample()).ready);
    await sleep(SETTLE_MS);
    report(`Among ${count} agents, an idle second`, await costOf(() => undefined));
    report('A second with a new root', await costOf((index) => answered(ws, `root-${index}`)));
    // A titler needs no `returned` mark to be quiet.
    report(
      'A second with a new child',
      await costOf((index) =>
        asked(ws, `titler-${index}`, { parent: ids[index], role: 'titler' }).reply(),
      ),
    );
    report(
      'A second with a new child and its mark',
      await costOf((index) => answered(ws, `child-${index}`, { parent: ids[index] })),
    );
    // An alarm for one more shows that births were being seen.
    asked(ws, 'unanswered');
    await until(async () => (await sample()).alarms === 1);
    watcher.disconnect();
    await once(watcher, 'exit');
  }
}
