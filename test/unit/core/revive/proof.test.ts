import { expect, test } from 'vitest';
import type { Outcome } from '../../../../src/core/model/outcome';
import { revive } from '../../../../src/core/revive/send';
import { allUnknown } from '../../../../src/system/locks/probe';
import { mailOf } from '../../../support/drivers';
import { withEngine } from '../../../support/engine';
import { asked, inToolCall } from '../../../support/litany';
import { passHeldCall, setScript } from '../../../support/stand-ins/litany/script';
import { NO_PROMPTS, World, holdLock } from '../../../support/world';

const THROTTLED = { kind: 'provider', status: 429, message: 'Rate limit reached.' };

/** An orphan whose engine takes the message, after which `meanwhile` runs at each pause of the clock. */
function scripted(meanwhile: (agent: ReturnType<typeof asked>, ms: number) => unknown) {
  const world = new World();
  const ws = world.workspace();
  const agent = asked(ws, 'birch');
  world.program('litany', 'echo hi > "$3/agents/$4/messages/002-user.md"');
  let sentAt: number | undefined;
  world.clock.sleep = async (milliseconds) => {
    world.clock.time += milliseconds;
    if (mailOf(agent).length > 1)
      await meanwhile(agent, world.clock.time - (sentAt ??= world.clock.time));
  };
  return { world, ws, agent };
}

test.each([
  ['a 429 that outlasts the retries', { error: THROTTLED, retryMs: 1200 }, 'rate-limit'],
  ['a slow 401', { error: { kind: 'auth', message: 'bad key' }, ms: 2500 }, 'refused'],
])('%s is a failed revival', async (_, step, failure) => {
  const { ws, run } = withEngine();
  setScript(asked(ws, 'birch'), [{ kind: 'fail', ...step }]);
  const { code, out } = await run('birch', '--json');
  expect([code, JSON.parse(out)]).toMatchObject([
    1,
    {
      reason: 'model-failed',
      failure,
      delivery: 'delivered',
      sentence: expect.stringContaining(step.error.message),
    },
  ]);
});

test('a driver that is killed before the answer is a failed revival', async () => {
  const { ws, run } = withEngine();
  setScript(asked(ws, 'birch'), [{ kind: 'die', ms: 1500 }]);
  expect(await run('birch')).toMatchObject({
    code: 1,
    err: expect.stringContaining('its driver ended with no answer'),
  });
});

test('a live driver that is still waiting after 60 s is said to be just that', async () => {
  const { world, ws } = scripted((agent, ms) => ms === 0 && holdLock(agent.inbox));
  expect(await world.cli('revive', 'birch', '--root', ws.path)).toEqual({
    code: 0,
    out: 'birch has a driver, but its model has not answered after 60 s.',
    err: '',
  });
});

test('one that is waiting out a long Retry-After is given with the words of the provider', async () => {
  const { world, ws } = scripted(
    (agent, ms) => ms === 0 && holdLock(agent.backdate(-5000).fail(THROTTLED).inbox),
  );
  expect((await world.cli('revive', 'birch', '--root', ws.path)).out).toMatch(
    /has not answered after 60 s. “Rate limit reached.”/,
  );
});

test('a refusal is no answer, though it has words and its driver is still there', async () => {
  let driver: Awaited<ReturnType<typeof holdLock>> | undefined;
  const { world, ws } = scripted(async (agent, ms) => {
    if (ms > 0) return driver?.kill();
    driver = await holdLock(agent.inbox);
    const step = agent.backdate(0).step({ text: 'I cannot.' }).stream();
    return agent.commitReply(step.events([{ type: 'finish', reason: 'refusal' }, { type: 'end' }]));
  });
  const { out } = await world.cli('revive', 'birch', '--json', '--root', ws.path);
  expect(JSON.parse(out)).toMatchObject({ reason: 'model-failed', failure: 'declined' });
});

test("another's mail in the inbox does not make ours count as queued", async () => {
  const { world, ws } = scripted(
    (agent, ms) => ms === 0 && agent.deposit('Done.', { from: 'aide' }),
  );
  const { out } = await world.cli('revive', 'birch', '--json', '--root', ws.path);
  expect(JSON.parse(out)).toMatchObject({ reason: 'driver-ended', delivery: 'delivered' });
});

test('a caller that stays open follows it to the answer, and logs the wait once', async () => {
  const { world, ws, agent } = scripted((agent, ms) =>
    ms === 0 ? holdLock(agent.inbox) : ms > 150_000 && agent.reply(),
  );
  const heard: Outcome[] = [];
  const { fleet } = await world.watch();
  const request = { source: ws.path, id: agent.id, text: 'Go on.', startedAt: 0 };
  heard.push(await revive(fleet, request, NO_PROMPTS, { progress: (one) => heard.push(one) }));
  expect(heard.map(({ reason }) => reason)).toEqual(['sent', 'no-answer-yet', 'answered']);
  expect(world.logged.filter((line) => line.includes('no-answer-yet'))).toHaveLength(1);
});

test.each([
  [false, 1, 'unproven'],
  [true, 0, 'answered'],
])('with liveness unknown only a model entry is proof: %s', async (answers, code, reason) => {
  const { world, ws } = scripted((agent, ms) => answers && ms > 20_000 && agent.reply());
  world.machine.locks.check = async () => allUnknown('the table is closed');
  const result = await world.cli('revive', 'birch', '--json', '--root', ws.path);
  expect([result.code, JSON.parse(result.out).reason]).toEqual([code, reason]);
});

test('--no-message revives without adding to the transcript', async () => {
  const { ws, run } = withEngine();
  const agent = inToolCall(ws, 'birch');
  expect(await run('birch', '--no-message')).toMatchObject({
    code: 0,
    out: expect.stringContaining('Revived birch.'),
  });
  expect(mailOf(agent)).toHaveLength(1);
  expect((await run('birch', '--no-message', '--message', 'Hi.')).code).toBe(2);
});

test.each([['--no-message'], ['--force']])(
  '%s makes the engine ask again about a held call',
  async (flag) => {
    const { ws, run } = withEngine();
    const [passed] = ['passed', 'held'].map((name) =>
      inToolCall(ws, name).hold({ tool_use_id: 't1', tool: 'bash', reason: 'risky' }),
    );
    passHeldCall(passed);
    expect(await run('passed', flag)).toMatchObject({ code: 0, err: '' });
    expect(await run('held', flag)).toMatchObject({
      code: 1,
      err: expect.stringContaining('is still held'),
    });
  },
);
