import { expect, test } from 'vitest';
import { summaryOf } from '../../../../src/core/wording/sentences';
import { calling } from '../../../support/dsh';
import { answered, asked, inToolCall } from '../../../support/litany';
import { HOUR, World, holdLock } from '../../../support/world';

test('a quiet agent needs only a second poll after its driver is killed', async () => {
  const world = new World();
  const driver = await holdLock(inToolCall(world.workspace(), 'birch').inbox);
  const poll = await world.watch();
  expect((await poll(HOUR)).birch).toMatchObject({
    state: 'working',
    orphan: null,
    attention: false,
  });
  await driver.kill();
  expect((await poll(0)).birch).toMatchObject({ state: 'resting', orphan: null });
  expect((await poll(199)).birch.orphan).toBeNull();
  expect((await poll(1)).birch).toMatchObject({ orphan: 'tool-window', cause: 'died' });
});

test('fresh files wait out the grace', async () => {
  const world = new World();
  asked(world.workspace({ ageMs: 0 }), 'birch');
  const poll = await world.watch();
  expect((await poll(1999)).birch.orphan).toBeNull();
  expect((await poll(1)).birch.orphan).toBe('mail');
});

test('a lock that flickers raises nothing, and each gap starts afresh', async () => {
  const world = new World();
  const { inbox } = inToolCall(world.workspace(), 'birch');
  let driver = await holdLock(inbox);
  const poll = await world.watch();
  for (let gap = 0; gap < 3; gap++) {
    await driver.kill();
    expect((await poll(500)).birch).toMatchObject({ state: 'resting', attention: false });
    driver = await holdLock(inbox);
    expect((await poll(200)).birch).toMatchObject({ state: 'working', attention: false });
  }
});

test('a driver that comes and finishes between two polls raises nothing', async () => {
  const world = new World();
  const agent = asked(world.workspace(), 'birch');
  const poll = await world.watch();
  agent.reply();
  expect((await poll(200)).birch).toMatchObject({ state: 'resting', attention: false });
});

test('a file dated in the future, or a clock set back, does not put the alarm off', async () => {
  const world = new World();
  asked(world.workspace({ ageMs: -HOUR }), 'birch');
  const poll = await world.watch();
  expect((await poll(2000)).birch.orphan).toBe('mail');
  const again = await world.watch();
  world.clock.jump(-HOUR);
  expect((await again(2000)).birch.orphan).toBe('mail');
});

test('mail that no driver comes for is noticed, though no ref moves', async () => {
  const world = new World();
  const agent = answered(world.workspace(), 'birch');
  const poll = await world.watch();
  agent.deposit('Hello?');
  await poll(0);
  expect((await poll(2000)).birch.orphan).toBe('inbox');
});

test('a live driver that waits to retry is healthy, and streams while it has the response open', async () => {
  const world = new World();
  const agent = asked(world.workspace(), 'birch');
  const step = agent.step().fail({ kind: 'auth', message: 'bad key' });
  await holdLock(agent.inbox, step.responsePath);
  expect((await world.verdicts()).birch).toMatchObject({
    state: 'streaming',
    cause: null,
    words: null,
  });
});

test('a driven agent with no output is quiet, not orphaned, and its call is named', async () => {
  const world = new World();
  await holdLock(inToolCall(world.workspace({ ageMs: 3.5 * HOUR }), 'birch').inbox);
  const { birch } = await world.verdicts();
  expect(summaryOf(birch, { now: world.clock.now(), quietMinutes: 30 })).toBe(
    'working · quiet 3 h · bash',
  );
  expect(birch.attention).toBe(false);
});

test('more mail for an orphan neither clears its alarm nor puts it off', async () => {
  const world = new World();
  const agent = inToolCall(world.workspace(), 'birch').backdate(0);
  const poll = await world.watch();
  agent.deposit('One.');
  expect((await poll(200)).birch.orphan).toBe('tool-window');
  agent.deposit('Two.');
  expect((await poll(0)).birch).toMatchObject({ orphan: 'tool-window', queued: 2 });
});

test('waking from sleep hurries no alarm', async () => {
  const world = new World();
  asked(world.workspace({ ageMs: 0 }), 'birch');
  const poll = await world.watch();
  world.clock.jump(8 * HOUR);
  expect((await poll(500)).birch.orphan).toBeNull();
});

test('crashed dsh sessions that are repaired one by one keep their alarms', async () => {
  const world = new World().inContainer();
  const logs = ['a', 'b', 'c', 'd'].map((name) => calling(world, name));
  const poll = await world.watch();
  for (const log of logs) {
    log.result('c1', 'Outcome unknown.', true).end('interrupted');
    await poll(6000);
  }
  expect(Object.values(await poll(6000)).map(({ orphan }) => orphan)).toEqual(
    Array(4).fill('reply'),
  );
});
