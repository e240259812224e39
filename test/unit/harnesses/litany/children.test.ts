import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { compact } from '../../../../src/demo/litany/compaction';
import { recordStop, returnResult } from '../../../../src/demo/litany/endings';
import { answered, asked, inToolCall } from '../../../support/litany';
import type { Agent } from '../../../support/stand-ins/litany/workspace';
import { HOUR, World, byName, holdLock } from '../../../support/world';

const QUIET = { orphan: null, cause: null, attention: false };
const RATE_LIMITED = { kind: 'provider', status: 429, message: 'slow down' };

function family() {
  const world = new World();
  const ws = world.workspace();
  const parent = answered(ws, 'boss');
  /** A child that has given its answer, which went nowhere. */
  const finished = (name: string, options = {}) => {
    const child = asked(ws, name, { parent, ...options });
    child.reply();
    return child;
  };
  return { world, ws, parent, finished };
}

/** A result as an engine without `returned` marks leaves it. */
function postUnmarked(child: Agent, parent: Agent) {
  return parent.deposit('', { from: child.id, epitaph: 'died', terminalRef: child.tip() });
}

describe('a finished child', () => {
  test.each(['with', 'without'])(
    'alarms if its parent has never heard from it, %s worktrees',
    async (worktrees) => {
      const { world, ws, parent, finished } = family();
      asked(ws, 'taken over', { parent }).mail('Carry on.').reply();
      finished('killed as it answered');
      finished('marked').mark('returned').mail('Why so?').reply();
      parent.mail('Done.', { from: finished('delivered').id }).reply();
      parent.deposit('Done.', { from: finished('waiting').id });
      finished('parentless', { parent: undefined, id: 'gone-1-child-2' });
      if (worktrees === 'without') rmSync(join(ws.path, 'agents'), { recursive: true });
      expect(await world.verdicts()).toMatchObject({
        'taken over': { orphan: null, cause: 'unreported', attention: true },
        'killed as it answered': { cause: 'unreported' },
        marked: QUIET,
        delivered: QUIET,
        waiting: QUIET,
        parentless: QUIET,
      });
    },
  );

  test('is quiet in a replay, where marks are gone and its result left no trace', async () => {
    const { world, ws, parent, finished } = family();
    for (const role of ['titler', 'verifier']) finished(role, { role });
    finished('reviewer', { role: 'reviewer', procedure: 'worker_flush' });
    returnResult(finished('summarised'), 'Done.', 'final-response', parent);
    parent.deliver().reply();
    compact(parent, 'So far.');
    asked(ws, 'diverted', { parent, role: 'compactor' }).mail('Carry on.').reply();
    rmSync(join(ws.repository.path, 'refs/litany'), { recursive: true });
    const alarming = Object.values(await world.verdicts()).filter(({ attention }) => attention);
    expect(alarming).toMatchObject([{ name: 'diverted', cause: 'unreported' }]);
  });

  test("is judged again when only its parent's side changes", async () => {
    const { world, parent, finished } = family();
    const child = finished('aide');
    const fleet = world.fleet();
    await fleet.settle();
    expect(byName(fleet).aide.cause).toBe('unreported');
    parent.mail('Done.', { from: child.id });
    await fleet.poll();
    expect(byName(fleet).aide).toMatchObject(QUIET);
  });
});

describe('a conflict', () => {
  test('is raised for a child whose files were dropped, until it moves on', async () => {
    const { world, parent, finished } = family();
    const children = ['clashed', 'moved on'].map((name) =>
      finished(name).commit('work', { 'a.txt': name }),
    );
    parent.commit('work', { 'a.txt': 'boss' });
    for (const child of children) returnResult(child, 'Done.', 'final-response', parent);
    parent.deliver().reply();
    children[1].mail('Never mind.').reply();
    expect(await world.verdicts()).toMatchObject({
      clashed: {
        cause: 'conflict',
        attention: true,
        fault: { messageWontHelp: true, remedy: expect.stringContaining(children[0].branch) },
      },
      'moved on': QUIET,
      boss: QUIET,
    });
  });

  test('means a lost summary on a compactor, and only a declined retarget on a root', async () => {
    const { world, ws, parent, finished } = family();
    finished('digest', { role: 'compactor' }).mark('returned').mark('conflicted');
    parent.mark('conflicted');
    asked(ws, 'dead', { parent }).mark('conflicted');
    expect(await world.verdicts()).toMatchObject({
      digest: {
        cause: 'conflict',
        fault: { remedy: expect.stringContaining('context stays long') },
      },
      boss: { ...QUIET, notes: [expect.stringContaining('config')] },
      dead: { cause: 'died' },
    });
  });
});

describe("a child's debt", () => {
  test.each(['with', 'without'])(
    'lapses once its parent has its outcome, %s worktrees',
    async (worktrees) => {
      const { world, ws, parent } = family();
      const child = { parent, ageMs: 2 * HOUR };
      returnResult(inToolCall(ws, 'scanned', child), '', 'died', parent);
      returnResult(asked(ws, 'throttled', child).fail(RATE_LIMITED), '', 'died', parent);
      postUnmarked(inToolCall(ws, 'delivered', child), parent);
      const revived = inToolCall(ws, 'died again', child);
      postUnmarked(revived, parent);
      revived.backdate(HOUR / 2).toolResult('t1', 'ok');
      parent.mail('Half way.', { from: inToolCall(ws, 'only wrote', child).id }).reply();
      postUnmarked(inToolCall(ws, 'waiting', child), parent);
      inToolCall(ws, 'marked earlier', child).mark('returned').toolResult('t1', 'ok');
      inToolCall(ws, 'written to', child).mark('returned').deposit('Go on.');
      asked(ws, 'spent', child).mark('budget-exhausted').mark('returned');
      if (worktrees === 'without') rmSync(join(ws.path, 'agents'), { recursive: true });
      expect(await world.verdicts()).toMatchObject({
        scanned: QUIET,
        throttled: QUIET,
        delivered: QUIET,
        waiting: QUIET,
        'died again': { cause: 'died' },
        'only wrote': { cause: 'died' },
        'marked earlier': { cause: 'died' },
        'written to': { orphan: 'inbox' },
        spent: { orphan: null, cause: null },
        boss: { orphan: 'inbox' },
      });
    },
  );

  test('stands for a stopped child until its result is delivered', async () => {
    const { world, ws, parent } = family();
    const child = asked(ws, 'aide', { parent });
    const fleet = world.fleet();
    await fleet.settle();
    recordStop(child);
    await fleet.settle();
    expect(byName(fleet).aide).toMatchObject({ debt: { shape: 'mail' }, stop: { current: true } });
    parent.deliver().reply();
    await fleet.settle();
    expect(byName(fleet).aide).toMatchObject({
      debt: null,
      cause: 'stopped',
      stop: { current: false },
    });
  });
});

describe("a worker's result in its parent's inbox", () => {
  function gated() {
    const { world, ws, parent, finished } = family();
    const worker = finished('worker');
    returnResult(worker, 'Done.', 'final-response', parent);
    return { world, ws, parent, worker, finished };
  }

  test.each(['verifier', 'auditor'])('is no alarm while a %s judges it', async (role) => {
    const { world, ws, parent, worker } = gated();
    const fleet = world.fleet();
    await fleet.settle();
    expect(byName(fleet).boss.orphan).toBe('inbox');

    const judge = asked(ws, 'judge', { parent, role, forkPoint: worker.tip() });
    const driver = await holdLock(judge.inbox);
    await fleet.settle();
    expect(byName(fleet)).toMatchObject({ boss: QUIET, worker: QUIET, judge: QUIET });

    await driver.kill();
    await fleet.settle();
    expect(byName(fleet)).toMatchObject({ boss: QUIET, judge: { cause: 'died' } });

    judge.reply({ text: 'APPROVE' });
    returnResult(judge, 'APPROVE', 'final-response', parent);
    await fleet.settle();
    expect(byName(fleet)).toMatchObject({ boss: { orphan: 'inbox' }, judge: QUIET });
  });

  test.each(['another worker', 'a message too', 'a second result'])(
    'alarms with %s',
    async (what) => {
      const { world, ws, parent, finished } = gated();
      const role = what === 'another worker' ? 'worker' : 'verifier';
      await holdLock(asked(ws, 'busy', { parent, role }).inbox);
      if (what === 'a message too') parent.deposit('Any news?');
      if (what === 'a second result')
        returnResult(finished('second'), '', 'final-response', parent);
      expect((await world.verdicts()).boss).toMatchObject({ orphan: 'inbox', attention: true });
    },
  );
});
