import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { revive } from '../../../../src/core/revive/send';
import { installStandIn } from '../../../../src/demo/install';
import { Permissions } from '../../../../src/harnesses/dsh/permission';
import { bundleOf, standInBundle } from '../../../support/bundle';
import { calling, childOf, dshHome } from '../../../support/dsh';
import { NO_PROMPTS, World, byName, holdLock } from '../../../support/world';

/** Tests of background children need the stand-in's real pauses. The others can hurry it. */
function setUp(bundle = bundleOf('test/support/stand-ins/dsh/quick.ts')) {
  const world = new World().inRealTime();
  installStandIn(world.bin, bundle, 'dsh');
  const log = calling(world, 'a', { version: 3, frame: undefined });
  return { world, log, written: () => readFileSync(log.path, 'utf8') };
}

test('with no terminal, the command says so first, declines permission, and stays until the turn ends', async () => {
  const { world, written } = setUp();
  const { code, out, err } = await world.cli('revive', 'a', '--message', 'Go on.');
  expect([code, out]).toEqual([0, 'Interrupted: bash (make).\nRevived a.']);
  expect(err).toMatch(
    /^This command will be the driver of a[^]*Declined.*use bash with {"command":"git status --short"}/,
  );
  expect(written()).toMatch(/Go on\.[^]*Declined\.[^]*"completed"/);
  expect((await world.verdicts()).a).toMatchObject({ state: 'resting', attention: false });
});

test.each([
  ['1', 'Nothing to commit.'],
  ['', 'Declined.'],
  ['yes', 'Declined.'],
])('the answer %j leads to %j', async (answer, result) => {
  const { world, written } = setUp();
  world.ask = async () => answer;
  expect((await world.cli('revive', 'a')).code).toBe(0);
  expect(written()).toContain(result);
});

test('nothing is sent while another host holds the lock', async () => {
  const { world, log, written } = setUp();
  await holdLock(log.result('c1', 'lost', true).end('interrupted').lockPath);
  const before = written();
  expect(await world.cli('revive', 'a')).toMatchObject({
    code: 1,
    err: expect.stringContaining('Another dsh process has this session open'),
  });
  expect(written()).toBe(before);
});

test('liveness is looked at after the person has agreed, not before', async () => {
  const { world, log, written } = setUp();
  const fleet = world.fleet();
  await fleet.settle();
  const before = written();
  const request = { source: dshHome(world), id: log.id, text: 'Go on.', startedAt: Date.now() };
  const confirmAttached = async () => void (await holdLock(log.lockPath));
  expect(await revive(fleet, request, { ...NO_PROMPTS, confirmAttached })).toMatchObject({
    reason: 'has-driver',
  });
  expect(written()).toBe(before);
});

test('a dsh that fails to start is quoted', async () => {
  const { world } = setUp();
  world.program(
    'dsh',
    '[ "$1" = --version ] && echo 0.1.5 && exit; echo "no such profile" >&2; exit 1',
  );
  expect(await world.cli('revive', 'a')).toMatchObject({
    code: 1,
    err: expect.stringMatching(/would not resume.*no such profile.*Nothing was sent/),
  });
});

test('the command stays for a background child and the turn that it starts, but not for a dead one', async () => {
  const { world, log, written } = setUp(standInBundle('dsh'));
  calling(world, 'dead child', { ...childOf(log), version: 3 });
  expect((await world.cli('revive', 'a', '--message', 'Use a subagent.')).code).toBe(0);
  expect(written()).toMatch(/found nothing wrong[^]*"completed"/);
  expect(await world.verdicts()).toMatchObject({
    a: { state: 'resting', stop: null },
    Helper: { state: 'resting', stop: null },
  });
});

test('work that is cut off while only a child is running has not ended', async () => {
  const { world, log } = setUp(standInBundle('dsh'));
  const fleet = world.fleet();
  await fleet.settle();
  const source = fleet.source(dshHome(world));
  const route = await source.sender.route(log.id, fleet.launchFor(dshHome(world)));
  let work: Promise<void> | undefined;
  await route.send('Use a subagent.', { ...NO_PROMPTS, waitFor: (turn) => void (work = turn) });
  await expect
    .poll(async () => (await fleet.settle(), byName(fleet)))
    .toMatchObject({ a: { state: 'resting' }, Helper: { driver: { kind: 'alive' } } });
  source.close();
  await expect(work).rejects.toThrow('did not finish');
});

describe('a permission prompt', () => {
  async function questionFor(announced?: object) {
    const asked: string[] = [];
    const choose = async (question: string) => (asked.push(question), null);
    const permissions = new Permissions('a', { ...NO_PROMPTS, choose });
    if (announced)
      permissions.note({
        sessionUpdate: 'tool_call',
        toolCallId: 'c1',
        title: 'bash',
        ...announced,
      });
    permissions.note({
      sessionUpdate: 'tool_call_update',
      toolCallId: 'c1',
      status: 'in_progress',
    });
    await permissions.ask({ sessionId: 's', toolCall: { toolCallId: 'c1' }, options: [] });
    return asked[0];
  }

  test('shows every argument, and nothing in them can hide', async () => {
    expect(await questionFor({ rawInput: { command: 'ls\n\u202erm', sandbox: 'none' } })).toBe(
      'a asks for permission to use bash with {"command":"ls\\n\\u202erm","sandbox":"none"}',
    );
  });

  test('says when the arguments are cut, and keeps their end', async () => {
    const question = await questionFor({ rawInput: { command: `${'x'.repeat(5000)}; rm y` } });
    expect(question).toMatch(/cut here, by 4,320 characters.*; rm y"}$/);
    expect(question.length).toBeLessThan(1000);
  });

  test('says when the call is unknown', async () => {
    expect(await questionFor()).toMatch(/unknown tool \(call c1\).*did not say with which/);
  });
});
