import { execFileSync } from 'node:child_process';
import { lstatSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RolloutWriter } from '../../../../src/demo/codex-writer';
import { calling, codexHome, lockPathOf } from '../../../support/codex';
import * as dsh from '../../../support/dsh';
import { World } from '../../../support/world';

function sourcesOf(world: World, roots: string[] = []) {
  const fleet = world.fleet({ roots });
  fleet.discover();
  return fleet.sources().map(({ harness, location, label }) => ({ harness, location, label }));
}

test('the default home is found once it has threads, wherever CODEX_HOME puts it', () => {
  const world = new World();
  mkdirSync(codexHome(world));
  expect(sourcesOf(world)).toEqual([]);
  mkdirSync(join(codexHome(world), 'sessions'));
  expect(sourcesOf(world)).toEqual([
    { harness: 'codex', location: codexHome(world), label: 'Codex' },
  ]);
  world.env.CODEX_HOME = '~/moved';
  mkdirSync(join(world.home, 'moved', 'sessions'), { recursive: true });
  expect(sourcesOf(world)).toMatchObject([{ location: join(world.home, 'moved') }]);
});

test.each(['copies/work', 'copies', '', 'copies/work/sessions'])(
  'a home is found from the root “%s”',
  (root) => {
    const world = new World();
    const location = join(world.home, 'copies', 'work');
    new RolloutWriter(location, { cwd: world.home });
    expect(sourcesOf(world, [join(world.home, root)])).toEqual([
      { harness: 'codex', location, label: 'work' },
    ]);
  },
);

test("a project's settings and other programs' sessions are not taken for a home", () => {
  const world = new World();
  dsh.calling(world, 'a');
  for (const folder of ['project/.codex', 'other/sessions/2026/01/01'])
    mkdirSync(join(world.home, folder), { recursive: true });
  writeFileSync(join(world.home, 'project/.codex/config.toml'), '');
  writeFileSync(join(world.home, 'other/sessions/2026/01/01/log.jsonl'), '{}\n');
  expect(sourcesOf(world, [world.home])).toMatchObject([{ harness: 'dsh' }]);
});

test('nothing in the home is written, and no key, setting, database or lock is opened', async () => {
  const world = new World();
  const home = codexHome(world);
  const log = calling(world, 'a').title('a');
  world.program('codex', 'exit 1');
  const forbidden = ['auth.json', 'config.toml', 'state_5.sqlite', 'history.jsonl'].map((name) =>
    join(home, name),
  );
  forbidden.push(lockPathOf(world, log));
  for (const path of forbidden) writeFileSync(path, 'secret');
  // A read moves an access time that is older than the file's last change.
  for (const path of [...forbidden, log.path]) utimesSync(path, 0, new Date());
  const snapshot = () =>
    readdirSync(home, { recursive: true, encoding: 'utf8' }).map((name) => [
      name,
      lstatSync(join(home, name)).ctimeMs,
    ]);
  const before = snapshot();

  const fleet = world.fleet();
  await fleet.settle();
  const { history, sender, actions } = fleet.source(home);
  const launch = fleet.launchFor(home);
  await Promise.all([
    history.inspect(log.id),
    history.usage(log.id),
    sender.route(log.id, launch),
    actions!.run({ action: 'terminal', agent: log.id }, () => launch),
  ]);
  expect(snapshot()).toEqual(before);
  const wasRead = (path: string) => lstatSync(path).atimeMs > 0;
  expect(forbidden.filter(wasRead)).toEqual([]);
  // Unless the filesystem records no reads at all, the rollout shows that it would have told.
  const options = execFileSync('findmnt', ['-no', 'OPTIONS', '-T', home], { encoding: 'utf8' });
  expect(wasRead(log.path)).toBe(!options.includes('noatime'));
});
