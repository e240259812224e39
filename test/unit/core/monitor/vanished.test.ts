/** Sources that go missing, or that no string can name: none goes unwatched without a word. */

import { mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../../src/core/model/settings';
import type { Fleet } from '../../../../src/core/monitor/fleet';
import { calling, dshHome } from '../../../support/dsh';
import { answered, asked } from '../../../support/litany';
import { World, byName } from '../../../support/world';

const DATA_ROOT = '.local/share/litany';

async function rows(world: World, fleet: Fleet) {
  await world.clock.sleep(5000);
  await fleet.settle();
  return fleet.sources().map(({ label, problem }) => `${label} ${problem ? 'blind' : 'watched'}`);
}

/** `lost` is moved away, and with `hollow` an empty folder takes its place, as after an unmount. */
test.each([
  { at: 'root/ws', roots: ['~/root'], lost: 'root' },
  { at: 'root/ws', roots: ['~/root'], lost: 'root', hollow: true },
  { at: 'root/ws', roots: ['~/root/ws'], lost: 'root' },
  { at: 'root/ws', roots: ['~/root/ws'], lost: 'root/ws', hollow: true },
  { at: 'root/ws', roots: ['~/root'], lost: 'root/ws/repo.git' },
  { at: 'root/disk/team/ws', roots: ['~/root'], lost: 'root/disk', hollow: true },
  { at: `${DATA_ROOT}/workspaces/ws`, roots: [], lost: `${DATA_ROOT}/workspaces/ws/repo.git` },
  { at: `${DATA_ROOT}/workspaces/ws`, roots: [], lost: '.local' },
])('a workspace stays as not watched until it is back: %j', async ({ at, roots, lost, hollow }) => {
  const world = new World();
  asked(world.workspace({}, at), 'a');
  const fleet = world.fleet({ roots });
  expect(await rows(world, fleet)).toEqual(['ws watched']);
  const [path, away] = [join(world.home, lost), join(world.home, 'away')];
  renameSync(path, away);
  if (hollow) mkdirSync(path);
  await rows(world, fleet);
  expect(await rows(world, fleet)).toEqual(['ws blind']);
  expect(fleet.sources()[0].problem).toMatch(/repo\.git is missing$/);
  expect(byName(fleet).a.uncertain).toBe(true);
  renameSync(away, path);
  expect(await rows(world, fleet)).toEqual(['ws watched']);
  expect(byName(fleet).a.orphan).toBe('mail');
});

test.each(['.dsh', '.dsh/sessions'])('a dsh home stays found without %s', (lost) => {
  const world = new World();
  calling(world, 'a');
  const fleet = world.fleet();
  fleet.discover();
  const source = fleet.source(dshHome(world));
  renameSync(join(world.home, lost), join(world.home, 'away'));
  fleet.discover();
  expect(fleet.source(dshHome(world))).toBe(source);
});

test.each(['root/team/gone', 'root/team'])(
  'deleting %s from a root is no fault',
  async (deleted) => {
    const world = new World();
    for (const path of ['root/team/gone', 'root/kept']) world.workspace({}, path);
    const fleet = world.fleet({ roots: ['~/root'] });
    expect(await rows(world, fleet)).toHaveLength(2);
    rmSync(join(world.home, deleted), { recursive: true });
    expect(await rows(world, fleet)).toEqual(['kept watched']);
  },
);

test('a linked workspace goes with its link', async () => {
  const world = new World();
  world.workspace({}, 'root/kept');
  symlinkSync(world.workspace({}, 'linked').path, join(world.home, 'root/link'));
  const fleet = world.fleet({ roots: ['~/root'] });
  expect(await rows(world, fleet)).toHaveLength(2);
  rmSync(join(world.home, 'root/link'));
  expect(await rows(world, fleet)).toEqual(['kept watched']);
});

test.each(['roots', 'folders'])(
  'a vanished workspace goes with its entry in %s',
  async (setting) => {
    const world = new World();
    const root = dirname(world.workspace({}, 'root/ws').path);
    const fleet = world.fleet({ roots: [], [setting]: [root] });
    await fleet.settle();
    rmSync(root, { recursive: true });
    expect(await rows(world, fleet)).toEqual(['ws blind']);
    fleet.configure(DEFAULT_SETTINGS);
    expect(await rows(world, fleet)).toEqual([]);
  },
);

test('the demo just goes', async () => {
  const world = new World();
  const { path } = world.workspace();
  const fleet = world.fleet({ roots: [], demo: { roots: [path], remotes: [], executables: {} } });
  expect(await rows(world, fleet)).toEqual(['orchard watched']);
  rmSync(path, { recursive: true });
  expect(await rows(world, fleet)).toEqual([]);
});

test.each(['agents', 'steps', 'inbox'])(
  'with no memory, %s/ in a data root is named as a workspace that lost repo.git',
  async (part) => {
    const world = new World();
    for (const path of [`lost/${part}`, 'unrelated/notes'])
      mkdirSync(join(world.home, DATA_ROOT, 'workspaces', path), { recursive: true });
    expect(await rows(world, world.fleet())).toEqual(['lost blind']);
  },
);

test('under any root, so is a whole workspace, but not a package in a checkout', async () => {
  const world = new World();
  const ws = world.workspace({}, 'root/lost');
  answered(ws, 'a');
  rmSync(ws.repository.path, { recursive: true });
  for (const path of ['.git', 'workspaces/app/agents'])
    mkdirSync(join(world.home, 'root/code', path), { recursive: true });
  expect(await rows(world, world.fleet({ roots: ['~/root'] }))).toEqual(['lost blind']);
});

describe('a Latin-1 name', () => {
  /** Returns the new path as Node reads it. */
  function misname(path: string) {
    const name = Buffer.from(basename(path).replace(/(?=(--)?$)/, '\xe9'), 'latin1');
    const bytes = Buffer.concat([Buffer.from(`${dirname(path)}/`), name]);
    renameSync(path, bytes);
    return bytes;
  }

  async function complaints(world: World, roots: string[]) {
    const fleet = world.fleet({ roots });
    await fleet.settle();
    return JSON.stringify([fleet.sources(), fleet.agents()]);
  }

  const NAMED = 'not valid UTF-8';

  test.each([
    { at: 'root/ws', folder: 'root/ws', roots: ['~/root'] },
    { at: 'root/a/b/ws', folder: 'root/a', roots: ['~/root'] },
    { at: 'root/a/b/ws', folder: 'root/a/b/ws', roots: ['~/root'] },
    { at: 'ws', folder: 'ws', roots: ['~/ws\ufffd'] },
    { at: 'a/ws', folder: 'a', roots: ['~/a\ufffd/ws'] },
    { at: `${DATA_ROOT}/ws`, folder: `${DATA_ROOT}/ws`, roots: [] },
    { at: `${DATA_ROOT}/workspaces/ws`, folder: `${DATA_ROOT}/workspaces/ws`, roots: [] },
  ])('over a workspace is named: %j', async ({ at, folder, roots }) => {
    const world = new World();
    asked(world.workspace({}, at), 'a');
    world.workspace({}, 'root/plain');
    misname(join(world.home, folder));
    expect(await complaints(world, roots)).toContain(NAMED);
  });

  test.each(['session', 'project'])('of a dsh %s folder is named', async (kind) => {
    const world = new World();
    const session = dirname(calling(world, 'a').path);
    misname(kind === 'session' ? session : dirname(session));
    expect(await complaints(world, [])).toContain(NAMED);
  });

  test('of a dsh home is named, under a root and behind a link', async () => {
    const world = new World();
    calling(world, 'a');
    const home = misname(dshHome(world));
    expect(await complaints(world, ['~'])).toContain(NAMED);
    symlinkSync(home, dshHome(world));
    expect(await complaints(world, [])).toContain(NAMED);
  });

  test('of a folder with no agents is no fault, nor is a real replacement character', async () => {
    const world = new World();
    world.workspace({}, 'root/\ufffd');
    mkdirSync(join(world.home, 'root/photos/2009'), { recursive: true });
    misname(join(world.home, 'root/photos'));
    expect(readdirSync(join(world.home, 'root'))).toContain('photos\ufffd');
    expect(await rows(world, world.fleet({ roots: ['~/root'] }))).toEqual(['\ufffd watched']);
  });
});

test.each(['.dsh', '.dsh/sessions', `${DATA_ROOT}/workspaces`, `${DATA_ROOT}/workspaces/ws`])(
  'with no memory, a default place that is a link to nothing is named: %s',
  async (place) => {
    const world = new World();
    const link = join(world.home, place);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(world.home, 'unmounted'), link);
    expect(await world.cli('status')).toMatchObject({
      code: 1,
      err: expect.stringContaining(`Not watching ${dirname(link)}`),
    });
  },
);

test('agents whose whole folder of refs is lost are unreadable, not gone', async () => {
  const world = new World();
  const ws = world.workspace();
  asked(ws, 'birch');
  rmSync(join(ws.path, 'repo.git/refs/heads'), { recursive: true });
  expect((await world.verdicts()).birch).toMatchObject({ cause: 'unreadable', attention: true });
});
