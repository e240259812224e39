/** What a poll costs, counted in git commands and `stat` calls. */

import fs, { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Source } from '../../../../src/core/model/harness';
import type { Observation } from '../../../../src/core/model/vocabulary';
import { returnResult } from '../../../../src/demo/litany/endings';
import { Litany } from '../../../../src/harnesses/litany';
import { answered, asked, openSource } from '../../../support/litany';
import { settleFiles } from '../../../support/settle-files';
import { World, holdLock } from '../../../support/world';

let pollId = 0;

/** Returns a function that gives the git commands run since it was last called. */
function recordGit(world: World) {
  const file = join(world.home, 'git-commands');
  world.program('git', `echo "$*" >> ${file}; exec /usr/bin/git "$@"`);
  return () => {
    const commands = existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [];
    rmSync(file, { force: true });
    return commands;
  };
}

function countStats() {
  const spy = vi.spyOn(fs, 'statSync');
  syncBuiltinESMExports();
  onTestFinished(() => (spy.mockRestore(), syncBuiltinESMExports()));
  return () => spy.mock.calls.length;
}

/** Opens workspaces as the editor does, and waits until their refs are watched. */
async function watching(world: World, paths: string[]) {
  const harness = new Litany(world.machine);
  const sources = paths.map((path) => harness.open(path, () => undefined));
  onTestFinished(() => sources.forEach((source) => source.close()));
  const seen = new Map<Source, Map<string, Observation>>(sources.map((each) => [each, new Map()]));
  const poll = async (confirm: string[] = []) => {
    const request = { pollId: ++pollId, confirm: new Set(confirm) };
    for (const source of sources)
      for (const observation of (await source.poller.poll(request)).changed)
        seen.get(source)!.set(observation.name, observation);
  };
  await settleFiles();
  await poll();
  await expect
    .poll(() => sources.every(({ poller }) => poller.health() === 'watching its refs'))
    .toBe(true);
  const agent = (name: string, index = 0) => seen.get(sources[index])!.get(name);
  return {
    sources,
    poll,
    agent,
    eventually: (name: string) => expect.poll(async () => (await poll(), agent(name))),
  };
}

const listsAgents = (command: string) => /for-each-ref.* refs\/heads\/agents\//.test(command);

test('a birth lists no refs, and a mark lists only the marks', async () => {
  const world = new World();
  const ws = world.workspace();
  const parent = answered(ws, 'parent');
  const commands = recordGit(world);
  const { eventually } = await watching(world, [ws.path]);
  commands();

  asked(ws, 'root');
  await eventually('root').toMatchObject({ debt: { shape: 'mail' } });
  expect(commands()).toEqual([]);

  const child = asked(ws, 'child', { parent });
  child.reply();
  await eventually('child').toMatchObject({ parent: parent.id, fault: { cause: 'unreported' } });
  child.mark('returned');
  await eventually('child').toMatchObject({ fault: null });
  expect(commands().filter(listsAgents)).toEqual([]);
});

test('a parent that appears after its child adopts it, and keeps a mark that came first', async () => {
  const world = new World();
  const ws = world.workspace();
  const parent = asked(ws, 'parent').mark('abandoned');
  asked(ws, 'child', { parent });
  const [ref, tip] = [`refs/heads/${parent.branch}`, parent.tip()];
  ws.repository.git(['update-ref', '-d', ref]);
  const { agent, eventually } = await watching(world, [ws.path]);
  expect(agent('child')?.parent).toBeNull();

  ws.repository.git(['update-ref', ref, tip]);
  await eventually('child').toMatchObject({ parent: parent.id });
  expect(agent('parent')?.fault).toEqual({ cause: 'stopped' });
  ws.repository.git(['update-ref', '-d', ref]);
  await eventually('child').toMatchObject({ parent: null });
});

test('a ref that appears empty is unreadable', async () => {
  const world = new World();
  const ws = world.workspace();
  answered(ws, 'a');
  const { eventually } = await watching(world, [ws.path]);
  writeFileSync(join(ws.repository.path, 'refs/heads/agents/emptied-1'), '');
  await eventually('emptied-1').toMatchObject({ fault: { cause: 'unreadable' } });
});

test('after a birth, a full listing follows as a backup, but only after its delay', async () => {
  const world = new World();
  const ws = world.workspace();
  answered(ws, 'a');
  const commands = recordGit(world);
  const { poll, eventually } = await watching(world, [ws.path]);
  commands();
  asked(ws, 'b');
  await eventually('b').toBeDefined();
  world.clock.time += 4000;
  await poll();
  expect(commands()).toEqual([]);
  world.clock.time += 1000;
  await poll();
  expect(commands().filter(listsAgents)).toHaveLength(1);
});

/** Forty copies of a workspace, so that each has its turn at every fourth poll. */
async function crowd() {
  const world = new World();
  const ws = world.workspace();
  const resting = answered(ws, 'a');
  const copies = Array.from({ length: 39 }, (_, index) => join(world.home, `copy-${index}`));
  for (const copy of copies) cpSync(ws.path, copy, { recursive: true, preserveTimestamps: true });
  return { world, ws, resting, ...(await watching(world, [ws.path, ...copies])) };
}

test('forty idle workspaces cost no more than ten', async () => {
  const { sources, poll } = await crowd();
  const stats = countStats();
  const costOfFourPolls = async () => {
    const before = stats();
    for (let polls = 0; polls < 4; polls++) await poll();
    return stats() - before;
  };
  await costOfFourPolls();
  const forty = await costOfFourPolls();
  for (const source of sources.splice(10)) source.close();
  expect(forty).toBeGreaterThan(0);
  expect(forty).toBeLessThanOrEqual(await costOfFourPolls());
});

test('among many workspaces, the sweep still finds mail within one rotation', async () => {
  const { resting, poll, agent } = await crowd();
  resting.deposit('Hello.');
  for (let polls = 0; polls < 4; polls++) await poll();
  expect(agent('a')?.queued).toBe(1);
});

test('a refresh, a confirmation, a driver and a death wait for no turn', async () => {
  const { world, sources, resting, poll, agent } = await crowd();
  resting.deposit('One.');
  sources[0].poller.refresh!();
  await poll();
  expect(agent('a')?.queued).toBe(1);
  resting.deposit('Two.');
  await poll([resting.id]);
  expect(agent('a')?.queued).toBe(2);
  const driver = await holdLock(resting.inbox);
  world.clock.time += 1000;
  await poll();
  expect(agent('a')?.driver.kind).toBe('alive');
  await driver.kill();
  world.clock.time += 1000;
  await poll();
  expect(agent('a')?.driver.kind).toBe('gone');
});

test('the check for dropped files runs again only when a branch or a waiting result changes', async () => {
  const world = new World();
  const ws = world.workspace();
  const parent = answered(ws, 'boss');
  const child = asked(ws, 'child', { parent }).commit('work', { 'out.txt': 'new' });
  const commands = recordGit(world);
  const { source } = await openSource(world, child);
  const check = async () => {
    const { warning } = (await source.sender.replyTargetOf!(child.id))!;
    return {
      warned: warning !== undefined,
      ran: commands().some((line) => line.includes('merge-base')),
    };
  };
  expect(await check()).toEqual({ warned: false, ran: true });
  expect(await check()).toEqual({ warned: false, ran: false });
  parent.commit('work', { 'other.txt': '' });
  expect(await check()).toEqual({ warned: false, ran: true });
  returnResult(child, '', 'budget-exhausted');
  expect(await check()).toEqual({ warned: true, ran: true });
  expect(await check()).toEqual({ warned: true, ran: false });
});

test('among very many workspaces idle ones skip polls, but one with a driver skips none', async () => {
  const world = new World();
  const ws = world.workspace();
  const resting = answered(ws, 'a');
  const fleet = world.fleet({}, { update: () => undefined, wake: () => undefined });
  const litany = fleet['harnesses'].find((harness) => harness instanceof Litany)!;
  // These are never polled, and only make the crowd.
  const others = Array.from({ length: 179 }, () => litany.open(ws.path, () => undefined));
  onTestFinished(() => others.forEach((source) => source.close()));
  await fleet.settle();
  const polls = vi.spyOn(fleet.source(ws.path).poller, 'poll');
  const driverAfter = async (rounds: number) => {
    polls.mockClear();
    for (let round = 0; round < rounds; round++) {
      world.clock.time += 1000;
      await fleet.poll();
    }
    return { driver: fleet.agents()[0].driver.kind, polls: polls.mock.calls.length };
  };
  await driverAfter(3);
  expect(await driverAfter(6)).toEqual({ driver: 'gone', polls: 2 });
  const driver = await holdLock(resting.inbox);
  expect((await driverAfter(3)).driver).toBe('alive');
  expect(await driverAfter(3)).toEqual({ driver: 'alive', polls: 3 });
  await driver.kill();
  expect((await driverAfter(1)).driver).toBe('gone');
});
