/** A watcher stays open for weeks, so it may keep nothing for each poll, or for an agent that has gone. */

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { HARNESS_NAMES } from '../../src/harnesses/names';
import { bundleOf } from '../support/bundle';
import { SimulatedDeployment } from '../support/stand-ins/iterate/server';
import { Turnover } from '../support/turnover';
import { World } from '../support/world';

const LIFETIME = 5;
const NOISE_KB = 150;
/** Compiled code that comes and goes would hide a leak. */
const STEADY_HEAP = ['--expose-gc', '--no-opt', '--no-sparkplug', '--no-flush-bytecode'];

async function watchTurnover() {
  const { home, env } = new World();
  const server = await SimulatedDeployment.start('A', 'token', Date.now);
  onTestFinished(() => server.close());
  const turnover = new Turnover(home, server, LIFETIME);
  const options = { env, execArgv: STEADY_HEAP };
  const watcher = fork(bundleOf('test/stress/watch-long.ts'), [home, server.address], options);
  onTestFinished(() => void watcher.kill('SIGKILL'));
  const ask = async (request: number | 'sample') => {
    watcher.send(request);
    return (await once(watcher, 'message'))[0];
  };
  const poll = (times: number) => ask(times);
  const play = async (turns: number) => {
    for (let turn = 0; turn < turns; turn++) {
      await turnover.turn(() => poll(1));
      await poll(2);
    }
  };
  /** The kilobytes by which the heap grows during `work`. */
  const growthDuring = async (work: () => Promise<unknown>) => {
    const before = await ask('sample');
    await work();
    const after = await ask('sample');
    expect(after.alarmed.toSorted()).toEqual(HARNESS_NAMES.toSorted());
    return after.heapKb - before.heapKb;
  };
  return { play, poll, growthDuring };
}

test('two quiet hours add nothing to the heap', async () => {
  const { play, poll, growthDuring } = await watchTurnover();
  await play(LIFETIME);
  await poll(500);
  expect(await growthDuring(() => poll(2400))).toBeLessThan(NOISE_KB);
}, 600_000);

test('1,200 agents that have come and gone leave nothing in the heap', async () => {
  const { play, growthDuring } = await watchTurnover();
  await play(120);
  expect(await growthDuring(() => play(240))).toBeLessThan(NOISE_KB);
}, 600_000);
