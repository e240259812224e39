import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Fleet } from '../../../../src/core/monitor/fleet';
import { Litany } from '../../../../src/harnesses/litany';
import { calling, dshHome } from '../../../support/dsh';
import { answered, asked } from '../../../support/litany';
import { openFleet } from '../../../support/open-fleet';
import { settleFiles } from '../../../support/settle-files';
import { World } from '../../../support/world';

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

test.each([
  ['three levels down', 'a/b/ws', 0, true],
  ['four levels down', 'a/b/c/ws', 0, false],
  ['as the 400th folder', 'a/ws', 397, true],
  ['as the 401st folder', 'a/ws', 398, false],
])('the search of an open folder, for a workspace %s', (_, place, others, isFound) => {
  const world = new World();
  const project = join(world.home, 'project');
  world.workspace({}, `project/${place}`);
  for (let other = 0; other < others; other++) mkdirSync(join(project, `other-${other}`));
  expect(found(world, world.fleet({ roots: [], folders: [project] }))).toEqual(
    isFound ? [`project/${place}`] : [],
  );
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

test('a named root is searched four levels down, and each source tells its root', () => {
  const world = new World();
  const root = join(world.home, 'root');
  const near = ['root/a/b/c/fourth', 'root/a/second', 'root/me/.local/litany/workspaces/filed'];
  for (const path of [...near, 'root/a/b/c/d/fifth', 'root/node_modules/x', 'root/a/second/in'])
    world.workspace({}, path);
  calling(world, 'a');
  renameSync(dshHome(world), join(root, 'me/.dsh'));
  symlinkSync(root, join(root, 'a/loop'));
  const fleet = world.fleet({ roots: ['~/root'] });
  expect(found(world, fleet)).toEqual([...near, 'root/me/.dsh'].sort());
  for (const source of fleet.sources()) expect(source).toMatchObject({ named: true, root });
});

test('a root whose agents lie too deep says how far it was searched', () => {
  const world = new World();
  world.workspace({}, 'root/a/b/c/d/fifth');
  const fleet = world.fleet({ roots: ['~/root'] });
  fleet.discover();
  expect(fleet.sources()).toMatchObject([
    { problem: 'no harness keeps agents in this folder, down to 4 levels' },
  ]);
});

test('a search that runs into its limit says so, and keeps what it found', async () => {
  const world = new World();
  answered(world.workspace({}, 'root/near'), 'birch');
  for (let n = 0; n < 1999; n++) mkdirSync(join(world.home, `root/${n}`));
  expect(await world.cli('status', '--root', '~/root')).toMatchObject({ code: 0, err: '' });
  mkdirSync(join(world.home, 'root/one-more'));
  expect(await world.cli('status', '--root', '~/root')).toMatchObject({
    code: 1,
    out: expect.stringContaining('birch'),
    err: expect.stringContaining('the search stopped after 2,000 folders'),
  });
});

test('the deep search is repeated only after a change, but a source beside a known one shows at once', async () => {
  const world = new World();
  world.workspace({}, 'root/a/first');
  mkdirSync(join(world.home, 'root/b'));
  await settleFiles();
  const fleet = world.fleet({ roots: ['~/root'] });
  fleet.discover();
  const sourcesIn = vi.spyOn(Litany.prototype, 'sourcesIn');
  onTestFinished(() => sourcesIn.mockRestore());
  await world.clock.sleep(60_000);
  fleet.discover();
  expect(sourcesIn).toHaveBeenCalledWith(join(world.home, 'root/a'));
  expect(sourcesIn).not.toHaveBeenCalledWith(join(world.home, 'root/b'));

  world.workspace({}, 'root/a/beside');
  world.workspace({}, 'root/b/apart');
  expect(found(world, fleet)).toEqual(['root/a/beside', 'root/a/first']);
  await world.clock.sleep(3000);
  expect(found(world, fleet)).toContain('root/b/apart');
});
