import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Agent } from '../../../../src/core/model/vocabulary';
import { runAction } from '../../../../src/core/revive/actions';
import { Journal, digestOf } from '../../../../src/core/revive/journal';
import { bannerOf, factOf } from '../../../../src/core/wording/sentences';
import { driverOf, longTool, message } from '../../../support/drivers';
import { calling, prompted } from '../../../support/dsh';
import { withEngine } from '../../../support/engine';
import { answered, inToolCall } from '../../../support/litany';
import type { Dispatch, Workspace } from '../../../support/stand-ins/litany/workspace';
import { HOUR, World, byName } from '../../../support/world';

const MINUTE = 60_000;

/** Signalled during a tool call at `time`. */
function signalled(ws: Workspace, name: string, time: number, options: Partial<Dispatch> = {}) {
  const agent = inToolCall(ws, name, { ageMs: 2 * HOUR, ...options });
  agent.backdate(Date.now() - time).toolResult('t1', 'Exit code: 143', true);
  return agent.backdate(Date.now() - time).mark('abandoned');
}

function aborted(world: World, name: string, kind: string, time: number) {
  const log = prompted(world, name, { ageMs: 2 * HOUR });
  return log.aged(Date.now() - time).end('aborted', { reason: { kind } });
}

const facts = (agents: Record<string, Agent>) =>
  Object.fromEntries(Object.entries(agents).map(([name, agent]) => [name, factOf(agent)]));

test('a stop just before this boot is a death, and any other is an interruption', async () => {
  const world = new World();
  const ws = world.workspace();
  world.bootedAt = Date.now() - HOUR;
  const minutes = { early: -6, before: -4, after: 1 };
  for (const [name, offset] of Object.entries(minutes))
    signalled(ws, name, world.bootedAt + offset * MINUTE);
  const agents = await world.verdicts();
  expect(facts(agents)).toEqual({
    early: 'interrupted',
    before: 'no driver',
    after: 'interrupted',
  });
  expect(agents.before).toMatchObject({ cause: 'died', attention: true, revivable: true });
  expect(bannerOf(agents.before)?.detail).toContain('shutdown');
  expect(agents.after).toMatchObject({ cause: 'stopped', attention: false });
});

test('unrelated agents that stop together have died, in any source, and a family has not', async () => {
  const world = new World();
  const [one, two] = [world.workspace(), world.workspace({}, 'meadow')];
  const then = Date.now() - HOUR;
  signalled(one, 'here', then);
  signalled(two, 'there', then + 1000);
  signalled(one, 'later', then + 5000);
  const parent = answered(one, 'parent');
  signalled(one, 'sibling', then + MINUTE, { parent });
  signalled(one, 'cousin', then + MINUTE, { parent: answered(one, 'uncle', { parent }) });
  signalled(one, 'beside-host', then + 2 * MINUTE);
  aborted(world, 'host', 'disposed', then + 2 * MINUTE);
  signalled(one, 'beside-person', then + 3 * MINUTE);
  aborted(world, 'person', 'user', then + 3 * MINUTE);
  expect(facts(await world.verdicts())).toMatchObject({
    here: 'no driver',
    there: 'no driver',
    later: 'interrupted',
    sibling: 'interrupted',
    cousin: 'interrupted',
    'beside-host': 'no driver',
    'beside-person': 'interrupted',
    person: 'stopped on purpose',
  });
});

test('a quiet stop turns into an alarm when its stranger is seen, and stays one when that is revived', async () => {
  const world = new World();
  const [one, two] = [world.workspace(), world.workspace({}, 'meadow')];
  const then = Date.now() - HOUR;
  signalled(one, 'first', then);
  const poll = await world.watch();
  expect((await poll(200)).first.cause).toBe('stopped');
  const second = signalled(two, 'second', then);
  expect((await poll(0)).first.cause).toBe('died');
  second.backdate(0).mail('Go on.').reply();
  expect((await world.verdicts()).first.cause).toBe('died');
});

test('packing the refs, or copying the workspace, makes no coincidence', async () => {
  const world = new World();
  const ws = world.workspace();
  for (const minute of [1, 2]) signalled(ws, `job-${minute}`, Date.now() - HOUR + minute * MINUTE);
  ws.repository.git(['pack-refs', '--all']);
  world.roots.push(join(world.home, 'copy'));
  cpSync(ws.path, world.roots[1], { recursive: true, preserveTimestamps: true });
  const fleet = world.fleet();
  await fleet.settle();
  expect(fleet.agents().map(({ cause }) => cause)).toEqual(Array(4).fill('stopped'));
});

test('a copy that has lost its times makes none either', async () => {
  const world = new World();
  const ws = world.workspace();
  for (const minute of [5, 20]) signalled(ws, `job-${minute}`, Date.now() - minute * MINUTE);
  world.roots[0] = join(world.home, 'copy');
  cpSync(ws.path, world.roots[0], { recursive: true });
  expect(Object.values(facts(await world.verdicts()))).toEqual(['interrupted', 'interrupted']);
});

test('stops that we were asked for are no deaths, and count towards no coincidence', async () => {
  const { world, ws, engine } = withEngine();
  const agents = ['ours', 'also-ours'].map((name) => answered(ws, name));
  for (const agent of agents) await message(engine, agent, [longTool()]);
  await expect.poll(() => agents.every((one) => one.transcript.unansweredCalls()[0])).toBe(true);
  const fleet = world.fleet();
  await fleet.settle();
  await Promise.all(
    agents.map(({ id }) => runAction(fleet, ws.path, { action: 'stop', agent: id })),
  );
  expect(agents.map(driverOf)).toEqual([undefined, undefined]);
  signalled(ws, 'theirs', byName(fleet).ours.stop!.at);
  expect(facts(await world.verdicts())).toEqual({
    ours: 'stopped on purpose',
    'also-ours': 'stopped on purpose',
    theirs: 'interrupted',
  });
});

test('a turn that our stop left open stays quiet through repair, and a later death alarms', async () => {
  const world = new World();
  const log = calling(world, 'a');
  const { a } = await world.verdicts();
  const at = a.changedAt + 1000;
  new Journal(world.env).setOwnStop(a.key, { at, endedAt: at, run: a.newestRun, queued: 0 });
  expect((await world.verdicts()).a).toMatchObject({ cause: 'stopped', attention: false });
  log.result('c1', 'Outcome unknown.', true).end('interrupted');
  expect((await world.verdicts()).a.cause).toBe('stopped');
  log.prompt('Go on.');
  expect((await world.verdicts()).a.cause).toBe('died');
});

test('a cancel that was really our window closing is a death', async () => {
  const world = new World();
  aborted(world, 'a', 'user', Date.now() - HOUR);
  const { a } = await world.verdicts();
  const journal = new Journal(world.env);
  const attempt = { digest: digestOf('Go.'), reply: null, leftovers: [], attached: true };
  const id = journal.begin(a.key, { ...attempt, at: Date.now() - 2 * HOUR, run: a.newestRun });
  expect((await world.verdicts()).a).toMatchObject({ cause: 'died', orphan: 'mail' });
  journal.amend(a.key, id, { attached: false });
  expect((await world.verdicts()).a.cause).toBe('stopped');
});
