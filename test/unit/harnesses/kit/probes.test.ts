import { statSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Probe } from '../../../../src/harnesses/kit/probes';
import { World } from '../../../support/world';

test('a program is asked once, and again when it has changed, has failed, or was asked long ago', async () => {
  const world = new World();
  const program = world.program('tool', 'echo 1');
  let now = statSync(program).ctimeMs + 60_000;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const probe = new Probe<number>();
  let asked = 0;
  const ask = () => probe.of(program, async () => ++asked);

  await expect(probe.of(program, () => Promise.reject(new Error('busy')))).rejects.toThrow('busy');
  expect(await Promise.all([ask(), ask(), ask()])).toEqual([1, 1, 1]);
  world.program('tool', 'echo 1.1');
  expect([await ask(), await ask()]).toEqual([2, 2]);
  now += 11 * 60_000;
  expect(await ask()).toBe(3);
});
