import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../../src/core/model/settings';
import { Fleet } from '../../../../src/core/monitor/fleet';
import { Journal } from '../../../../src/core/revive/journal';
import { ToyLog } from '../../../support/toy-home';
import { Toy } from '../../../support/toy/harness';
import { World } from '../../../support/world';

test.each([
  ['is not confirmed if a driver has come', true, []],
  ['is confirmed once it is read if none has', false, ['died']],
])('a suspect whose log is still being read %s', async (_, isDriven, expected) => {
  const { home, machine, clock } = new World();
  const log = new ToyLog(home, 'birch').add('prompt', 'Hello.');
  const causes: unknown[] = [];
  const fleet = new Fleet([new Toy(machine)], machine, new Journal(machine.env), DEFAULT_SETTINGS, {
    update: ({ changed }) => causes.push(...changed.flatMap(({ cause }) => cause ?? [])),
    wake: () => undefined,
  });
  onTestFinished(() => fleet.close());
  const poll = () => ((clock.time += 1000), fleet.poll());
  fleet.discover();
  await poll();

  log.write(log.line('prompt', 'x'.repeat(1000)).repeat(500));
  if (isDriven) {
    mkdirSync(join(home, '.toy/drivers'));
    writeFileSync(join(home, '.toy/drivers/birch'), String(process.pid));
  }
  // Time races, so that this poll runs out of it before the log is read.
  let now = performance.now();
  const racing = vi.spyOn(performance, 'now').mockImplementation(() => (now += 1000));
  await poll().finally(() => racing.mockRestore());
  expect(fleet.isBehind()).toBe(true);
  for (let polls = 0; polls < 5; polls++) await poll();
  expect(causes).toEqual(expected);
});
