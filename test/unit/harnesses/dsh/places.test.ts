import { once } from 'node:events';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { Dsh } from '../../../../src/harnesses/dsh';
import { calling, dshHome, lookalike } from '../../../support/dsh';
import { World, byName } from '../../../support/world';

/** A dead session in a folder of projects at `path`, with no dsh home around it. */
function sessionsAt(world: World, path: string) {
  const { id } = calling(world, 'a');
  const folder = join(world.home, path);
  mkdirSync(dirname(folder), { recursive: true });
  renameSync(join(dshHome(world), 'sessions'), folder);
  rmSync(dshHome(world), { recursive: true });
  return { id, folder };
}

function sourcesIn(world: World, path: string) {
  return new Dsh(world.machine)
    .sourcesIn(join(world.home, path))
    .map((location) => location.slice(world.home.length + 1));
}

test.each([
  ['app/.sessions', 'app/.sessions'],
  ['app/.sessions', 'app'],
  ['app/sessions', 'app/sessions'],
  ['app/sessions', 'app'],
  ['app/logs', 'app/logs'],
])('sessions in %s are read when %s is named, and dsh is never run on them', async (path, root) => {
  const world = new World();
  sessionsAt(world, path);
  writeFileSync(join(world.home, 'app/main.py'), '');
  world.program('dsh', 'touch "$HOME/ran"');
  world.roots.push(join(world.home, root));
  expect((await world.verdicts()).a).toMatchObject({ cause: 'died', revivable: false });
  expect(await world.cli('revive', 'a', '--force', '--root', world.roots[0])).toMatchObject({
    code: 1,
    err: expect.stringContaining('in no dsh home'),
  });
  expect(existsSync(join(world.home, 'ran'))).toBe(false);
});

test("a home's sessions folder leads to the home", () => {
  const world = new World();
  calling(world, 'a');
  expect(sourcesIn(world, '.dsh/sessions')).toEqual(['.dsh']);
});

test('an empty sessions folder makes no home, but beside the files of dsh or in the default place', () => {
  const world = new World();
  const folders = {
    '.dsh': [],
    bare: [],
    site: ['settings.yaml', 'index.html'],
    fresh: ['settings.yaml'],
    used: ['.anonymous-user-id', 'notes.md'],
  };
  for (const [folder, files] of Object.entries(folders)) {
    mkdirSync(join(world.home, folder, 'sessions'), { recursive: true });
    for (const file of files) writeFileSync(join(world.home, folder, file), '');
  }
  expect(sourcesIn(world, '').sort()).toEqual(['.dsh', 'fresh', 'used']);
});

test.each([
  ['.sessions', {}],
  ['elsewhere', { DSH_SESSION_ROOT: 'elsewhere' }],
])("a session in %s is uncertain for as long as the SDK's runtime is on it", async (path, env) => {
  const world = new World();
  world.roots.push(sessionsAt(world, path).folder);
  const runtime = (env: object) =>
    lookalike(world, env, undefined, [], 'dsh-jsonrpc-agent-pkg-linux-x64');
  await runtime({ DSH_SESSION_ROOT: 'another' });
  const own = await runtime(env);
  expect((await world.verdicts()).a).toMatchObject({ uncertain: true, attention: false });
  own.kill();
  await once(own, 'exit');
  expect((await world.verdicts()).a).toMatchObject({ uncertain: false, cause: 'died' });
});

test('a host of the default home is believed about sessions that its profile keeps elsewhere', async () => {
  const world = new World();
  const { id, folder } = sessionsAt(world, 'moved');
  world.roots.push(folder);
  const items = [{ sessionId: id, running: true }];
  await lookalike(world, {}, { status: 200, body: { result: { ok: true, value: { items } } } });
  expect((await world.verdicts()).a).toMatchObject({ state: 'working' });
});

test('a home that loses its sessions folder cannot be read until that is back', async () => {
  const world = new World();
  calling(world, 'a');
  const fleet = world.fleet();
  await fleet.settle();
  const [sessions, away] = [join(dshHome(world), 'sessions'), join(world.home, 'away')];
  renameSync(sessions, away);
  await fleet.poll();
  expect(fleet.sources()[0].problem).toContain(`${sessions}, is gone`);
  expect(byName(fleet).a.uncertain).toBe(true);
  renameSync(away, sessions);
  await world.clock.sleep(10_000);
  await fleet.settle();
  expect(byName(fleet).a).toMatchObject({ uncertain: false, cause: 'died' });
});
