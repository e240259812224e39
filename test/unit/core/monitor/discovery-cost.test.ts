/** Discovery lists a place again only when something there has changed, and then at once. */

import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Litany } from '../../../../src/harnesses/litany';
import { calling, dshHome } from '../../../support/dsh';
import { settleFiles } from '../../../support/settle-files';
import { World } from '../../../support/world';

const SHELF = '.local/share/litany/workspaces';

/** A fleet that has found the same sources several times over. */
async function settled(world: World, roots: string[]) {
  await settleFiles();
  const fleet = world.fleet({ roots });
  const discover = () => {
    world.clock.time += 3000;
    fleet.discover();
    return fleet.sources().flatMap(({ location, harness }) => (harness ? basename(location) : []));
  };
  for (let times = 0; times < 3; times++) discover();
  return discover;
}

describe.each([
  ['under one named root', 'root', ['~/root']],
  ['deep under a named root', 'root/team/disk', ['~/root']],
  ['named one by one', 'root', ['~/root/a', '~/root/b', '~/root/c']],
  ['in the default place', SHELF, []],
])('workspaces %s', (_, folder, roots) => {
  function orchard() {
    const world = new World();
    const make = (name: string) => mkdirSync(join(world.home, folder, name), { recursive: true });
    for (const name of ['a/repo.git', 'b/repo.git', 'c']) make(name);
    return { world, make };
  }

  test('are not listed again while nothing changes, but for once a minute', async () => {
    const discover = await settled(orchard().world, roots);
    const sourcesIn = vi.spyOn(Litany.prototype, 'sourcesIn');
    onTestFinished(() => sourcesIn.mockRestore());
    for (let times = 0; times < 10; times++) expect(discover()).toEqual(['a', 'b']);
    expect(sourcesIn).not.toHaveBeenCalled();
    for (let times = 0; times < 10; times++) discover();
    expect(sourcesIn).toHaveBeenCalled();
  });

  test('are joined at the next discovery by a folder that becomes one', async () => {
    const { world, make } = orchard();
    const discover = await settled(world, roots);
    make('c/repo.git');
    expect(discover()).toEqual(['a', 'b', 'c']);
  });
});

test('a deleted workspace goes at the next discovery', async () => {
  const world = new World();
  const [, gone] = ['kept', 'gone'].map((name) => world.workspace({}, `${SHELF}/${name}`));
  const discover = await settled(world, []);
  rmSync(gone.path, { recursive: true });
  expect(discover()).toEqual(['kept']);
});

test('a source shows at the next discovery though only a folder far below it has changed', async () => {
  const world = new World();
  calling(world, 'a');
  mkdirSync(join(world.home, 'root/project'), { recursive: true });
  const sessions = join(world.home, 'root/project/sessions');
  mkdirSync(join(sessions, 'work'), { recursive: true });
  mkdirSync(join(world.home, 'root/project/src'));
  const discover = await settled(world, ['~/root']);
  expect(discover()).toEqual(['.dsh']);
  const session = join(calling(world, 'b').path, '..');
  expect(session.startsWith(dshHome(world))).toBe(true);
  renameSync(session, join(sessions, 'work', basename(session)));
  expect(discover()).toContain('project');
});

test('a place that cannot be used is logged once', async () => {
  const world = new World();
  await settled(world, ['~/missing']);
  expect(world.logged.filter((line) => line.includes('missing'))).toEqual([
    `warn: Not watching ${world.home}/missing: this folder does not exist.`,
  ]);
});
