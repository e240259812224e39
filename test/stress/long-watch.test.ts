/** A watcher stays open for weeks, so it may keep nothing for each poll, or for an agent that has gone. */

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { HARNESS_NAMES } from '../../src/harnesses/names';
import { bundleOf } from '../support/bundle';
import { SimulatedDeployment } from '../support/stand-ins/iterate/server';
import { Turnover } from '../support/turnover';
import { World, scratch } from '../support/world';

const LIFETIME = 5;
const NOISE_KB = 600;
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
  const ask = async (request: number | string) => {
    watcher.send(request);
    return (await once(watcher, 'message'))[0];
  };
  const poll = (times: number) => ask(times);
  const play = async (turns: number) => {
    const ids = [];
    for (let turn = 0; turn < turns; turn++) {
      ids.push(...(await turnover.turn(() => poll(1))));
      await poll(2);
    }
    return ids;
  };
  const heapText = async () => readFileSync(await ask(join(scratch(), 'heap.json')), 'utf8');
  return { play, poll, heapText };
}

test('two quiet hours add nothing to the heap', async () => {
  const { play, poll } = await watchTurnover();
  await play(LIFETIME);
  const before = await poll(500);
  const after = await poll(2400);
  expect(after.heapKb - before.heapKb).toBeLessThan(NOISE_KB);
}, 300_000);

test('agents that have come and gone leave nothing in the heap', async () => {
  const { play, poll, heapText } = await watchTurnover();
  // git's first listing stays in the heap, since the key of a cached workflow is a slice of it.
  await play(LIFETIME);
  const gone = await play(45);
  await play(2 * LIFETIME);
  const present = await play(1);
  const { alarmed } = await poll(20);
  expect(alarmed.toSorted()).toEqual(HARNESS_NAMES.toSorted());
  const heap = await heapText();
  expect(present.filter((id) => !heap.includes(id))).toEqual([]);
  expect(gone.filter((id) => heap.includes(id))).toEqual([]);
}, 300_000);
