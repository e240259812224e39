import { expect, test } from 'vitest';
import { allUnknown } from '../../../src/system/locks/probe';
import { driverOf, longTool, message, toolsIn } from '../../support/drivers';
import { withEngine } from '../../support/engine';
import { answered, inToolCall } from '../../support/litany';
import { World, holdLock } from '../../support/world';

test('it asks first, then stops the family, and no alarm follows', async () => {
  const { world, ws, engine } = withEngine();
  const parent = answered(ws, 'birch');
  const family = [parent, answered(ws, 'twig', { parent })];
  for (const agent of family) await message(engine, agent, [longTool()]);
  await expect.poll(() => toolsIn(ws)).toBe(2);
  const stop = () => world.cli('stop', 'birch', '--root', ws.path);

  expect(await stop()).toMatchObject({ code: 2, err: expect.stringMatching(/--yes.*twig/) });
  world.ask = async () => '';
  expect(await stop()).toMatchObject({
    code: 1,
    err: expect.stringMatching(/^Stop birch\? .* 1 descendant: twig[^]*Nothing was stopped/),
  });
  expect(family.every(driverOf)).toBe(true);

  world.ask = async () => '1';
  expect(await stop()).toMatchObject({ code: 0, out: 'Stopped birch.' });
  expect(family.some(driverOf)).toBe(false);
  expect(await world.verdicts({ graceSeconds: 0 })).toMatchObject({
    birch: { cause: 'stopped', attention: false },
    twig: { attention: false },
  });
});

test('where drivers cannot be seen, only its record proves a stop', async () => {
  const world = new World();
  const ws = world.workspace();
  inToolCall(ws, 'birch');
  world.machine.locks.check = async () => allUnknown('the table is closed');
  world.program('litany', 'true');
  expect(await world.cli('stop', 'birch', '--yes', '--root', ws.path)).toMatchObject({
    code: 1,
    out: '',
    err: expect.stringContaining('cannot tell whether it reached birch: the table is closed.'),
  });

  const real = withEngine();
  const elm = answered(real.ws, 'elm');
  await message(real.engine, elm, [longTool()]);
  await expect.poll(() => toolsIn(real.ws)).toBe(1);
  real.world.machine.locks.check = world.machine.locks.check;
  expect(await real.world.cli('stop', 'elm', '--yes', '--root', real.ws.path)).toMatchObject({
    code: 0,
    out: 'Stopped elm.',
  });
});

test.each([
  ['has no driver', 'true', false, 'birch has no driver to stop.'],
  ['the engine refuses to stop', 'echo busy >&2; exit 1', true, /stop failed.*busy/],
  ['outlives the stop', 'true', true, 'Still at work 10 s after the stop: birch.'],
])('an agent that %s is not called stopped', async (_, engine, isDriven, sentence) => {
  const world = new World();
  const ws = world.workspace();
  const agent = inToolCall(ws, 'birch');
  world.program('litany', engine);
  if (isDriven) await holdLock(agent.inbox);
  const { code, out, err } = await world.cli('stop', 'birch', '--yes', '--root', ws.path);
  expect([code, out]).toEqual([1, '']);
  expect(err).toMatch(sentence);
});
