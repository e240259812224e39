import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { installStandIn } from '../../../../src/demo/install';
import { returnResult } from '../../../../src/demo/litany/endings';
import { endStandIns, standInProcesses } from '../../../../src/demo/litany/processes';
import { standInBundle } from '../../../support/bundle';
import { driverOf, longTool, mailOf, message, sendersOf } from '../../../support/drivers';
import { answered, asked, inToolCall, openSource } from '../../../support/litany';
import { raiseBudget } from '../../../support/stand-ins/litany/budget';
import { passHeldCall, setScript } from '../../../support/stand-ins/litany/script';
import type { Namespace } from '../../../support/stand-ins/litany/workspace';
import { NO_PROMPTS, World, byName } from '../../../support/world';

function withEngine(namespace: Namespace = 'litany') {
  const world = new World();
  const ws = world.workspace({ namespace });
  installStandIn(world.bin, standInBundle(namespace), namespace);
  onTestFinished(() => endStandIns(ws.path));
  const idle = () => expect.poll(() => standInProcesses(ws.path)).toEqual([]);
  return { world, ws, idle };
}

describe('the sender', () => {
  test.each(['with', 'without'])(
    'is whoever waits for the reply, %s worktrees',
    async (worktrees) => {
      const world = new World();
      const ws = world.workspace();
      const boss = answered(ws, 'boss');
      const peer = answered(ws, 'peer');
      const parent = { parent: boss };
      inToolCall(ws, 'killed', parent);
      asked(ws, 'taken over', parent).mail('Do it my way.').reply();
      answered(ws, 'reported', parent);
      answered(ws, 'chatting', parent).mail('Why so?');
      answered(ws, 'asked again', parent).mail('One more.', { from: boss.id });
      answered(ws, 'interrupted again', parent).mail('More.', { from: boss.id }).mail('Hurry.');
      boss.mail('Halfway.', { from: inToolCall(ws, 'noted', parent).deposit('Hurry.').id });
      boss.mail('Carry on.').reply();
      returnResult(asked(ws, 'stopped', parent), '', 'stopped');
      answered(ws, 'consulted').mail('A question.', { from: peer.id });
      answered(ws, 'to be consulted').deposit('A question.', { from: peer.id });
      answered(ws, 'asked by a ghost').mail('A question.', { from: 'deleted-agent' });
      const middle = answered(ws, 'middle', parent);
      returnResult(answered(ws, 'leaf', { parent: middle }), 'Done.', 'final-response', middle);
      middle.deliver().mail('A note to self.', { from: middle.id });
      if (worktrees === 'without') rmSync(join(ws.path, 'agents'), { recursive: true });

      const { fleet, source } = await openSource(world, boss);
      const senders: Record<string, string | null> = {};
      for (const { id, name } of fleet.agents())
        senders[name] = (await source.sender.replyTargetOf!(id))?.id ?? null;
      expect(senders).toEqual({
        boss: null,
        peer: null,
        killed: boss.id,
        'taken over': boss.id,
        reported: null,
        chatting: null,
        'asked again': boss.id,
        'interrupted again': boss.id,
        noted: boss.id,
        stopped: boss.id,
        consulted: peer.id,
        'to be consulted': peer.id,
        'asked by a ghost': null,
        middle: boss.id,
        leaf: null,
      });
    },
  );

  test.each(['litany', 'lernie'] as const)(
    "keeps a killed child's result and files for its parent, on %s",
    async (namespace) => {
      const { world, ws, idle } = withEngine(namespace);
      const parent = answered(ws, 'boss');
      const child = inToolCall(ws, 'aide', { parent });
      setScript(child, [
        { kind: 'tool', writes: { 'notes.txt': 'work' } },
        { kind: 'answer', text: 'Mine.' },
      ]);
      await (await (await openSource(world, child)).route()).send('Go on.', NO_PROMPTS);
      await expect.poll(() => mailOf(parent)).toContain('Mine.');
      await idle();
      expect(sendersOf(child)).toEqual([parent.id, parent.id]);
      expect(readFileSync(join(parent.worktree, 'notes.txt'), 'utf8')).toBe('work');
    },
  );

  test('of a message to a working child is its parent', async () => {
    const { world, ws } = withEngine();
    const parent = answered(ws, 'boss');
    const child = asked(ws, 'aide', { parent });
    setScript(child, [longTool()]);
    await (
      await (await openSource(world, child)).route()
    ).resume!();
    await expect.poll(() => child.transcript.unansweredCalls()).toHaveLength(1);
    const { source, route } = await openSource(world, child);
    await (await route()).send('Mind the tests.', NO_PROMPTS);
    expect(child.waitingMail()).toEqual([`${parent.id}-001.md`]);
    expect(source.sender.queuedMessages!(child.id)).toEqual([
      { text: 'Mind the tests.', at: expect.any(Number) },
    ]);
  });
});

describe('resuming', () => {
  test('adds no message, and its driver is in a session of its own', async () => {
    const { world, ws } = withEngine();
    const agent = inToolCall(ws, 'birch');
    setScript(agent, [longTool()]);
    await (
      await (await openSource(world, agent)).route()
    ).resume!();
    await expect.poll(() => agent.transcript.entries()).toHaveLength(4);
    const sessionOf = (pid: number) =>
      readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ')[3];
    expect(sessionOf(driverOf(agent)!)).not.toBe(sessionOf(process.pid));
    expect(mailOf(agent)).toHaveLength(1);
    expect(readdirSync(agent.steps)).not.toContain('driver.log');
  });

  test('makes the engine ask again about a held call', async () => {
    const { world, ws } = withEngine();
    const agent = inToolCall(ws, 'ivy').hold({ tool_use_id: 't1', tool: 'bash', reason: 'risky' });
    passHeldCall(agent);
    await (
      await (await openSource(world, agent)).route()
    ).resume!();
    await expect.poll(() => agent.transcript.entries()).toHaveLength(4);
    await expect
      .poll(async () => (await world.verdicts()).ivy)
      .toMatchObject({ state: 'resting', attention: false });
  });

  test('a driver that dies before its first step is a new run, and its words are quoted', async () => {
    const { world, ws, idle } = withEngine();
    const agent = asked(ws, 'birch').fail({ kind: 'transport', message: 'offline' });
    agent.log('litany advance: old trouble').deposit('Go on.').leaveIndexLock();
    const { fleet, source, route } = await openSource(world, agent);
    const runs = [byName(fleet).birch.newestRun];
    for (const attempt of [1, 2]) {
      await (
        await route()
      ).resume!();
      await expect
        .poll(() => source.history.log(agent.id))
        .toMatchObject({ line: attempt * 2 - 1 });
      await idle();
      runs[attempt] = (await world.verdicts()).birch.newestRun;
    }
    expect(new Set(runs).size).toBe(3);
    const words = source.poller.explain(agent.id)!;
    expect(words.text).toMatch(/^litany advance: .*index\.lock.*$/);
    expect(words.file).toContain(join(world.home, '.local/state/foundling'));
    expect(await source.history.log(agent.id)).toEqual({ kind: 'file', path: words.file, line: 3 });
  });

  test('a stop is past once a resumed driver has failed, though that moved no commit', async () => {
    const { world, ws, idle } = withEngine();
    const agent = asked(ws, 'birch').mark('abandoned');
    setScript(agent, [{ kind: 'fail', error: { kind: 'auth', message: 'bad key' } }]);
    await (
      await (await openSource(world, agent)).route()
    ).resume!();
    await expect.poll(() => readdirSync(agent.steps)).toEqual(['001']);
    await idle();
    expect((await world.verdicts({ graceSeconds: 0 })).birch).toMatchObject({
      cause: 'refused',
      stop: { current: false },
    });
  });

  test('an engine that cannot start is a refusal', async () => {
    const { world, ws } = withEngine();
    const route = await (await openSource(world, asked(ws, 'birch'))).route();
    rmSync(join(world.bin, 'litany'));
    await expect(route.resume!()).rejects.toMatchObject({
      message: expect.stringMatching(/could not start a driver.*ENOENT/),
      queued: false,
    });
  });
});

test('finding a route changes nothing, and with no engine says that none can be reached', async () => {
  const { world, ws } = withEngine();
  const { route } = await openSource(world, asked(ws, 'birch'));
  const listing = () =>
    execFileSync('find', [world.home, '-printf', '%p %T@\n'], { encoding: 'utf8' });
  const before = listing();
  await route();
  expect(listing()).toBe(before);
  rmSync(join(world.bin, 'litany'));
  await expect(route()).rejects.toMatchObject({ missingProgram: true });
});

describe('a spent budget on lernie', () => {
  test.each([
    ['is enough', true, { cause: null }, 'model'],
    ['is spent too', false, { cause: 'budget', messageWontHelp: true }, 'mail'],
  ])(
    'stops holding a revival back once a retarget waits, and the new one %s',
    async (_, raised, verdict, newest) => {
      const { world, ws, idle } = withEngine('lernie');
      world.inRealTime();
      const agent = asked(ws, 'birch').mark('budget-exhausted');
      const revive = () => world.cli('revive', 'birch', '--root', ws.path);
      if (raised) raiseBudget(agent);
      expect((await revive()).err).toContain('lernie retarget');
      expect(mailOf(agent)).toHaveLength(1);

      agent.retarget();
      expect((await world.verdicts()).birch).toMatchObject({ cause: 'budget', revivable: true });
      await revive();
      await idle();
      expect(mailOf(agent)).toHaveLength(2);
      expect(agent.transcript.entries().at(-1)?.kind).toBe(newest);
      expect((await world.verdicts()).birch).toMatchObject(verdict);
    },
  );
});

test('a stop reaches every descendant on lernie, which stops only the agent named', async () => {
  const { world, ws, idle } = withEngine('lernie');
  const parent = answered(ws, 'boss');
  const child = answered(ws, 'aide', { parent });
  const family = [parent, child, answered(ws, 'leaf', { parent: child })];
  for (const agent of family) await message(join(world.bin, 'lernie'), agent, [longTool()]);
  await expect.poll(() => standInProcesses(ws.path)).toHaveLength(6);

  const { fleet, source } = await openSource(world, parent);
  await source.actions!.run({ action: 'stop', agent: parent.id }, () => fleet.launchFor(ws.path));
  await idle();
  for (const agent of family)
    expect(ws.repository.resolve(agent.markRef('abandoned'))).toBe(agent.tip());
});
