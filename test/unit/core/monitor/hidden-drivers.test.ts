import { expect, test } from 'vitest';
import { revive } from '../../../../src/core/revive/send';
import { blindSpotOf } from '../../../../src/core/wording/sources';
import { allUnknown } from '../../../../src/system/locks/probe';
import { answered, asked, inToolCall } from '../../../support/litany';
import { NO_PROMPTS, World, holdLock } from '../../../support/world';

const MINUTE = 60_000;

/** Beside an orphan, an agent that answers every two seconds with no lock in sight. */
async function stirred(world: World) {
  const ws = world.workspace();
  const busy = answered(ws, 'busy');
  inToolCall(ws, 'parked');
  const poll = await world.watch();
  const uncertain = [];
  for (let second = 0; second <= 10; second += 2) {
    busy.reply();
    uncertain.push((await poll(2000)).parked.uncertain);
  }
  return { busy, poll, uncertain };
}

test('in a container, a source that keeps changing with no lock in sight is not watched until one is seen', async () => {
  const { busy, poll, uncertain } = await stirred(new World().inContainer());
  expect(uncertain).toEqual([false, false, false, false, false, true]);
  expect((await poll(MINUTE)).parked).toMatchObject({ orphan: null, attention: false });
  expect(blindSpotOf(poll.fleet.sources()[0])).toContain('outside this container');
  await holdLock(busy.inbox);
  await poll(0);
  expect((await poll(200)).parked).toMatchObject({ uncertain: false, orphan: 'tool-window' });
  expect(blindSpotOf(poll.fleet.sources()[0])).toBeNull();
});

test('outside a container no driver can be hidden, so nothing is guessed', async () => {
  const { poll, uncertain } = await stirred(new World());
  expect(uncertain).not.toContain(true);
  expect((await poll(0)).parked.orphan).toBe('tool-window');
});

test('the guess lasts while changes bear it out, and lapses when they end', async () => {
  const { busy, poll } = await stirred(new World().inContainer());
  busy.reply();
  await poll(9 * MINUTE);
  expect((await poll(9 * MINUTE)).parked.uncertain).toBe(true);
  await poll(MINUTE);
  expect((await poll(200)).parked).toMatchObject({ uncertain: false, orphan: 'tool-window' });
});

test('changes far apart add up to nothing', async () => {
  const world = new World().inContainer();
  const busy = answered(world.workspace(), 'busy');
  const poll = await world.watch();
  for (let burst = 0; burst < 6; burst++) {
    busy.reply();
    expect((await poll(5000)).busy.uncertain).toBe(false);
  }
});

test('slow steps within a turn tell of an unseen driver too', async () => {
  const world = new World().inContainer();
  const busy = asked(world.workspace(), 'busy');
  const poll = await world.watch();
  busy.reply({ calls: [{ id: 't1' }] });
  expect((await poll(20_000)).busy.uncertain).toBe(false);
  busy.toolResult('t1', 'ok');
  expect((await poll(20_000)).busy.uncertain).toBe(false);
  busy.reply({ calls: [{ id: 't2' }] });
  expect((await poll(20_000)).busy).toMatchObject({ uncertain: true, attention: false });
});

test('an agent whose drivers keep dying at launch, or failing, switches no alarm off', async () => {
  const world = new World().inContainer();
  const flapping = asked(world.workspace(), 'flapping');
  const poll = await world.watch();
  for (let second = 0; second < 24; second += 2) {
    flapping.mail('Go on.');
    if (second >= 12) flapping.fail({ kind: 'auth', message: 'bad key' });
    expect((await poll(2000)).flapping.uncertain).toBe(false);
  }
});

test('what follows our own sends is no sign of a hidden driver', async () => {
  const world = new World().inContainer();
  const ws = world.workspace();
  const agents = Array.from({ length: 8 }, (_, index) => inToolCall(ws, `job-${index}`));
  // Each driver answers the interrupted call and dies, too briefly to be seen.
  world.program(
    'litany',
    `echo '[{"type":"tool_result","tool_use_id":"t1"}]' > "$3/agents/$4/messages/003-tool.json"`,
  );
  const poll = await world.watch();
  for (const { id } of agents) {
    const request = { source: ws.path, id, text: 'Go on.', startedAt: world.clock.now() };
    expect(await revive(poll.fleet, request, NO_PROMPTS)).toMatchObject({
      reason: 'driver-ended',
    });
    await poll(1000);
  }
  expect(Object.values(await poll(2000)).map(({ orphan }) => orphan)).toEqual(
    agents.map(() => 'reply'),
  );
});

test('status watches such a source for long enough to tell, and does not exit 0', async () => {
  const world = new World().inContainer();
  const ws = world.workspace();
  const busy = answered(ws, 'busy');
  inToolCall(ws, 'parked');
  world.clock.sleep = async (milliseconds) =>
    void ((world.clock.time += Math.max(milliseconds, 2000)), busy.reply());
  expect(await world.cli('status', '--root', ws.path)).toMatchObject({
    code: 1,
    err: expect.stringMatching(/Not watching .*Nothing alarms here/),
  });
});

test('unknown liveness is a blind spot only where it holds an alarm back', async () => {
  const world = new World();
  const ws = world.workspace();
  answered(ws, 'done');
  world.machine.locks.check = async () => allUnknown('the table is closed');
  expect((await world.cli('status', '--root', ws.path)).code).toBe(0);
  inToolCall(ws, 'birch');
  const { code, out } = await world.cli('status', '--json', '--root', ws.path);
  expect([code, JSON.parse(out).sources[0].gap]).toEqual([
    1,
    '1 agent may have no driver, and cannot alarm: the table is closed.',
  ]);
});

test('a default source that cannot be read exits 1', async () => {
  const world = new World();
  answered(world.workspace({}, '.local/share/litany/workspaces/orchard'), 'fine');
  world.env.PATH = world.bin;
  expect(await world.cli('status')).toMatchObject({
    code: 1,
    err: expect.stringMatching(/Not watching .*orchard: git was not found/),
  });
});

test('a second fleet does not take the locks that the first one saw', async () => {
  const world = new World();
  const driver = await holdLock(inToolCall(world.workspace(), 'birch').inbox);
  expect((await world.verdicts()).birch.state).toBe('working');
  await driver.kill();
  expect((await world.verdicts()).birch.cause).toBe('died');
});
