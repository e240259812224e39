import { expect, test } from 'vitest';
import { ScriptedHarness } from '../../../support/scripted-harness';
import { HOUR, World } from '../../../support/world';

const DAY = 24 * HOUR;
const DEAD = { debt: { shape: 'mail' }, endedCleanly: false, lapses: true } as const;
const DRIVER = { kind: 'alive', streaming: false, pid: 1 } as const;

test('an alarm lapses with no change to its record, and keeps its orphan and cause', async () => {
  const world = new World();
  const harness = new ScriptedHarness(world);
  const changedAt = world.clock.now() - 3 * DAY + HOUR;
  harness.put('lapsing', { ...DEAD, changedAt });
  harness.put('lasting', { ...DEAD, changedAt, lapses: undefined });
  harness.put('undated', { ...DEAD, changedAt: 0 });
  expect((await harness.verdicts()).lapsing).toMatchObject({ attention: true, lapsed: false });

  world.clock.jump(2 * HOUR);
  expect(await harness.verdicts()).toMatchObject({
    lapsing: { attention: false, lapsed: true, orphan: 'mail', cause: 'died', revivable: true },
    lasting: { attention: true },
    undated: { attention: true },
  });
  expect(world.logged.join('\n')).toMatch(/Alarm cleared for .*#lapsing: it has lapsed/);

  harness.configure({ alarmDays: 4 });
  expect((await harness.verdicts()).lapsing).toMatchObject({ attention: true, lapsed: false });
});

test('a wait never lapses, and a death that was seen counts from then, however old the last entry', async () => {
  const world = new World();
  const harness = new ScriptedHarness(world);
  const changedAt = world.clock.now() - 5 * DAY;
  const wait = { kind: 'approval', call: null, reason: null, remedy: '' } as const;
  harness.put('a', { ...DEAD, changedAt, driver: DRIVER, wait });
  expect((await harness.verdicts()).a).toMatchObject({ state: 'waiting', attention: true });

  harness.put('a', { ...DEAD, changedAt });
  expect((await harness.verdicts()).a).toMatchObject({ cause: 'died', attention: true });
  world.clock.jump(3 * DAY + HOUR);
  expect((await harness.verdicts()).a).toMatchObject({ cause: 'died', attention: false });
});

test('an uncertain session hides an alarm only until that alarm would have lapsed', async () => {
  const world = new World();
  const harness = new ScriptedHarness(world);
  const driver = { kind: 'unknown', why: 'it is far away' } as const;
  harness.put('a', { ...DEAD, changedAt: world.clock.now() - DAY, driver });
  await harness.verdicts();
  expect(harness.fleet.sources()[0].gap).toContain('far away');
  world.clock.jump(3 * DAY);
  expect((await harness.verdicts()).a.uncertain).toBe(true);
  expect(harness.fleet.sources()[0].gap).toBeNull();
});
