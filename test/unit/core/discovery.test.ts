import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import type { Fleet } from '../../../src/core/fleet';
import { answered, asked } from '../../support/litany';
import { openFleet } from '../../support/open-fleet';
import { World } from '../../support/world';

function found(world: World, fleet: Fleet) {
  fleet.discover();
  return fleet
    .sources()
    .map(({ location }) => relative(world.home, location))
    .sort();
}

test('the default roots of litany, lernie and yog need no set-up', () => {
  const world = new World();
  const places = [
    'data/lernie/workspaces/a',
    'data/yog/workspaces/home',
    'data/yog/world/litany/replays/b',
    'engine/workspaces/c',
  ];
  for (const place of [...places, 'data/litany/workspaces/overridden']) world.workspace({}, place);
  Object.assign(world.env, {
    XDG_DATA_HOME: join(world.home, 'data'),
    LITANY_HOME: join(world.home, 'engine'),
  });
  expect(found(world, world.fleet({ roots: [] }))).toEqual(places);
});

test('workspaces in and above the open folders are found', () => {
  const world = new World();
  const agent = answered(world.workspace({}, 'above'), 'a');
  world.workspace({}, 'project/.agents/nested');
  world.workspace({}, 'project/node_modules/ignored');
  const folders = [agent.worktree, join(world.home, 'project')];
  expect(found(world, world.fleet({ roots: [], folders }))).toEqual([
    'above',
    'project/.agents/nested',
  ]);
});

test('a workspace counts once however its root is spelled', () => {
  const world = new World();
  const { path } = world.workspace({}, 'mes vergers/été');
  symlinkSync(path, join(world.home, 'link'));
  const roots = ['~/mes vergers/été/', '~/mes vergers', '~/link'];
  expect(found(world, world.fleet({ roots }))).toEqual(['mes vergers/été']);
});

test('a root that holds nothing says why', () => {
  const world = new World();
  mkdirSync(join(world.home, 'empty'));
  const fleet = world.fleet({ roots: ['~/missing', '~/empty'] });
  fleet.discover();
  expect(fleet.sources().map(({ problem }) => problem)).toEqual([
    'this folder does not exist',
    'no harness keeps agents in this folder',
  ]);
});

test('an open fleet follows workspaces and agents as they come and go', async () => {
  const world = new World();
  const { mirror, close } = openFleet(world.home);
  const shown = () =>
    [...mirror.agents()]
      .map((agent) => `${agent.name} ${agent.orphan} ${agent.housekeeping}`)
      .sort();
  try {
    await expect.poll(() => mirror.ready).toBe(true);
    const ws = world.workspace({}, '.local/share/litany/workspaces/late');
    const agent = asked(ws, 'birch');
    await expect.poll(shown).toEqual(['birch mail false']);
    agent.reply();
    answered(ws, 'namer', { parent: agent, role: 'titler', procedure: 'user_message' });
    answered(ws, 'worker', { parent: agent });
    await expect.poll(shown).toEqual(['birch null false', 'namer null true', 'worker null false']);
    rmSync(ws.path, { recursive: true });
    await expect.poll(shown).toEqual([]);
  } finally {
    close();
  }
});
