/** Starts a fleet in a process of its own, and measures it. */

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { bundleOf } from '../support/bundle';
import type { Request, Sample } from './fleet-watcher';
import { until } from './measure';

/** V8 shrinks its heap once, up to 45 s after the first scan. */
export const SETTLE_MS = 60_000;
const MEASURE_MS = 60_000;

/** Starts a watcher with `home` as its home. `BENCH_PROFILE` names a folder for its CPU profile. */
export async function watch(home: string, roots: string[]) {
  mkdirSync(home, { recursive: true });
  const profile = process.env.BENCH_PROFILE;
  const child = fork(bundleOf('test/bench/fleet-watcher.ts'), [home, JSON.stringify(roots)], {
    env: { HOME: home, PATH: process.env.PATH },
    execArgv: profile ? ['--cpu-prof', `--cpu-prof-dir=${profile}`] : [],
  });
  const ask = async (request: Request = 'sample'): Promise<Sample> => {
    child.send(request);
    return (await once(child, 'message'))[0];
  };
  /** Waits for a sample that passes `test`. */
  const reach = (test: (sample: Sample) => boolean) =>
    until(async () => test(await ask()) || (await sleep(40), false));
  await reach(({ ready }) => ready);
  return { ask, reach, close: () => (child.disconnect(), once(child, 'exit')) };
}

type Watcher = Awaited<ReturnType<typeof watch>>;

export async function idleCost({ ask }: Watcher) {
  await sleep(SETTLE_MS);
  const before = await ask();
  await sleep(MEASURE_MS);
  const after = await ask();
  return `${((100 * (after.cpuMs - before.cpuMs)) / (after.at - before.at)).toFixed(2)}% of a core`;
}
