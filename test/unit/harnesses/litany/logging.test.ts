/** What the harness writes to Foundling's own log. */

import fs, { writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { answered, asked, openSource } from '../../../support/litany';
import { World } from '../../../support/world';

const linesWith = (world: World, text: string) =>
  world.logged.filter((line) => line.includes(text));

test('an unreadable entry is logged once, by its path and without its text', async () => {
  const world = new World();
  const ws = world.workspace();
  const agent = asked(ws, 'birch');
  const path = join(agent.worktree, 'messages/002-model.json');
  writeFileSync(path, 'secret words');
  const { fleet, source } = await openSource(world, agent);
  await world.clock.sleep(20_000);
  await fleet.settle();
  await source.history.inspect(agent.id);
  expect(linesWith(world, `${path} cannot`)).toEqual([`warn: ${ws.path}: ${path} cannot be read`]);
  expect(linesWith(world, 'secret')).toEqual([]);
});

test('a broken workflow is logged once for all of its agents', async () => {
  const world = new World();
  const ws = world.workspace({ workflow: 'compaction: 5' });
  for (const name of ['a', 'b']) answered(ws, name);
  await world.verdicts();
  expect(linesWith(world, 'workflow.yaml')).toHaveLength(1);
});

test('a history that git cannot read holds no message back, and is logged once', async () => {
  const world = new World();
  const ws = world.workspace();
  const parent = answered(ws, 'boss');
  const child = asked(ws, 'child', { parent });
  world.program(
    'git',
    'case "$*" in *rev-list*|*merge-base*) echo bad object >&2; exit 128;; esac; exec /usr/bin/git "$@"',
  );
  const { source } = await openSource(world, child);
  for (let times = 0; times < 2; times++)
    expect(await source.sender.replyTargetOf!(child.id)).toMatchObject({ id: parent.id });
  expect(linesWith(world, 'bad object')).toEqual([
    `warn: ${ws.path}: children's roles cannot be read: git failed: bad object`,
    `warn: ${ws.path}: the history of ${child.id} cannot be checked for dropped files: git failed: bad object`,
  ]);
});

test('a watch that the system refuses is logged once', async () => {
  const refusal = vi.spyOn(fs, 'watch').mockImplementation(() => {
    throw Object.assign(new Error('no watches'), { code: 'ENOSPC' });
  });
  syncBuiltinESMExports();
  onTestFinished(() => (refusal.mockRestore(), syncBuiltinESMExports()));
  const world = new World();
  answered(world.workspace(), 'a');
  const fleet = world.fleet({}, { update: () => undefined, wake: () => undefined });
  const logged = async () => (await fleet.settle(), linesWith(world, 'cannot be watched'));
  await expect.poll(logged).toHaveLength(1);
  expect(await logged()).toEqual([expect.stringContaining('no file watches left')]);
});
