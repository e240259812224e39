import { spawn, spawnSync, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { buildIdOf } from '../../../../scripts/build-id';
import { DAY_MS } from '../../../../src/core/model/settings';
import { bundleOf } from '../../../support/bundle';
import { blank, calling, childOf, dshHome, lookalike, prompted } from '../../../support/dsh';
import { settleFiles } from '../../../support/settle-files';
import { bytesRead } from '../../../support/usage';
import { HOUR, World, byName, holdLock, scratch } from '../../../support/world';

const OLD = { ageMs: 90 * 24 * HOUR };

describe('an old session among hundreds shows at the next poll when it is resumed', () => {
  async function crowd(world: World, version: number) {
    const logs = Array.from({ length: 300 }, (_, index) => {
      const log = prompted(world, `s${index}`, { ...OLD, version, frame: undefined }).end();
      utimesSync(log.path, 1000, 1000);
      return log;
    });
    await settleFiles();
    // The routine checks go in the order of the ids, so they come to this one last.
    const [index, log] = [...logs.entries()].sort(([, a], [, b]) => (a.id < b.id ? 1 : -1))[0];
    return { log, name: `s${index}` };
  }

  test('under its lock', async () => {
    const world = new World();
    const { log, name } = await crowd(world, 3);
    const poll = await world.watch();
    const holder = await holdLock(log.lockPath);
    await poll(1000);
    log.aged(0).prompt('More.');
    expect((await poll(1000))[name].state).toBe('streaming');
    await holder.kill();
    await poll(1000);
    expect((await poll(3000))[name].cause).toBe('died');
  });

  test('by a host that was idle', async () => {
    const world = new World();
    const { log, name } = await crowd(world, 0);
    const body = { result: { ok: true, value: { items: [] } } };
    const host = await lookalike(world, {}, { status: 200, body });
    const poll = await world.watch();
    log.aged(0).prompt('More.');
    await makeWrite(host);
    expect((await poll(1000))[name].debt).toEqual({ shape: 'mail' });
  });

  /** Has a lookalike write something, as dsh does when it adds to a log. */
  async function makeWrite({ stdin, stdout }: ChildProcessWithoutNullStreams) {
    stdin.write('An event.\n');
    await once(stdout, 'data');
  }

  async function besideIdleHost() {
    const world = new World();
    const { log, name } = await crowd(world, 0);
    const body = { result: { ok: true, value: { items: [] } } };
    const host = await lookalike(world, {}, { status: 200, body });
    const poll = await world.watch();
    await poll(1000);
    log.aged(0).prompt('More.');
    return { host, debtAfter: async (ms: number) => (await poll(ms))[name].debt };
  }

  test('by a host, which is not searched for until it has written something', async () => {
    const { host, debtAfter } = await besideIdleHost();
    expect(await debtAfter(1000)).toBeNull();
    await makeWrite(host);
    expect(await debtAfter(1000)).toEqual({ shape: 'mail' });
  });

  test('by a host that is killed just after the last search', async () => {
    const { host, debtAfter } = await besideIdleHost();
    host.kill('SIGKILL');
    await once(host, 'exit');
    expect(await debtAfter(100)).toEqual({ shape: 'mail' });
  });

  test('by a newer dsh, which migrates it', async () => {
    const world = new World();
    const { log, name } = await crowd(world, 0);
    const dsh = await lookalike(world, {});
    const poll = await world.watch();
    const turn = { type: 'turn/start', seq: log.seq, time: Date.now(), data: {} };
    const migrated = `${readFileSync(log.path, 'utf8')}${JSON.stringify(turn)}\n`;
    writeFileSync(join(dirname(log.path), 'session.v3.jsonl'), migrated);
    await holdLock(log.lockPath);
    await makeWrite(dsh);
    expect((await poll(1000))[name].state).toBe('working');
  });
});

test('an archived session takes a line of 1,000 descendants with it', async () => {
  const world = new World();
  const root = prompted(world, 'root').end();
  let parent = root;
  for (let depth = 0; depth < 1000; depth++)
    parent = blank(world, childOf(parent)).title(`${depth}`).prompt('Go.').end();
  const poll = await world.watch();
  expect((await poll(0))[999].hidden).toBe(false);
  mkdirSync(join(dshHome(world), 'storages'));
  const archive = { global: { archivedSessionIds: [root.id] } };
  writeFileSync(join(dshHome(world), 'storages/workspace.json'), JSON.stringify(archive));
  expect((await poll(0))[999].hidden).toBe(true);
}, 60_000);

describe('old logs', () => {
  const SIZE = 2 ** 20;

  async function setUp() {
    const world = new World();
    const large = (name: string, options = {}) =>
      calling(world, name, { ...OLD, ...options }).result('c1', 'x'.repeat(SIZE));
    const done = large('done', { frame: undefined });
    for (let step = 0; step < 120; step++) done.reply({ text: `${step}`, tokens: 9000 });
    done.end();
    large('dead').queue('More.').event('approval/asked', { id: 'a' });
    large('child', childOf(done)).event('subagent/descriptor', { label: 'child' });
    await settleFiles();
    const start = async () => {
      const fleet = world.fleet();
      const before = bytesRead();
      await fleet.settle();
      const read = bytesRead() - before;
      const inspection = await fleet.source(dshHome(world)).history.inspect(done.id);
      return { fleet, read, shown: { agents: byName(fleet), inspection } };
    };
    const folder = join(world.home, '.cache/foundling/folds');
    return { world, done, start, folder, cache: () => join(folder, readdirSync(folder)[0]) };
  }

  test('stay in the cache through a look at a period that leaves them out', async () => {
    const { world, start, cache } = await setUp();
    await start();
    const { size } = statSync(cache());
    expect(await world.verdicts({ since: Date.now() + 1000 })).toEqual({});
    expect(statSync(cache()).size).toBe(size);
  });

  test('are read at the first start-up only, with the same result', async () => {
    const { start, cache } = await setUp();
    const [first, second] = [await start(), await start()];
    expect(first.read).toBeGreaterThan(3 * SIZE);
    expect(second.read).toBeLessThan(SIZE);
    expect(second.shown).toEqual(first.shown);
    expect(statSync(cache()).mode & 0o777).toBe(0o600);
  });

  test('leave no cache file that has gone unused for 14 days', async () => {
    const { start, folder } = await setUp();
    mkdirSync(folder, { recursive: true });
    const files = [13, 15].map((days) => {
      const path = join(folder, `unused-${days}`);
      const usedAt = new Date(Date.now() - days * DAY_MS);
      writeFileSync(path, '');
      utimesSync(path, usedAt, usedAt);
      return path;
    });
    await start();
    expect(files.map((path) => existsSync(path))).toEqual([true, false]);
  });

  test('go on from the cache when they are resumed', async () => {
    const { done, start } = await setUp();
    await start();
    const { fleet } = await start();
    done.prompt('More.');
    await fleet.settle();
    await fleet.settle();
    expect(byName(fleet).done.orphan).toBe('mail');
    expect(byName(fleet)).toEqual((await start()).shown.agents);
  });

  test('are read again after a change that keeps their size and date', async () => {
    const { done, start } = await setUp();
    await start();
    const { atime, mtime } = statSync(done.path);
    writeFileSync(done.path, readFileSync(done.path, 'utf8').replace('"seq":12,', '"seq":21,'));
    utimesSync(done.path, atime, mtime);
    await settleFiles();
    expect((await start()).shown.agents.done.cause).toBe('unreadable');
  });

  test('are cached by each build for itself', async () => {
    const { world, folder } = await setUp();
    const filesAfter = (build: string) => {
      const env = { ...world.env, FOUNDLING_BUILD: build };
      spawnSync(process.execPath, [bundleOf('src/cli/main.ts'), 'status'], { env });
      return readdirSync(folder).length;
    };
    expect(['one', 'one', 'two'].map(filesAfter)).toEqual([1, 1, 2]);
  });

  test('keep their last words, though a watcher that keeps none has cached them', async () => {
    const { world, start, folder } = await setUp();
    const env = { ...world.env, FOUNDLING_BUILD: 'one' };
    const cli = bundleOf('src/cli/main.ts');
    const watch = spawn(process.execPath, [cli, 'watch'], { env });
    onTestFinished(() => void watch.kill());
    const saved = () =>
      existsSync(folder) && readdirSync(folder).find((name) => !/\.\d+$/.test(name));
    await expect.poll(saved, { timeout: 60_000 }).toBeTruthy();
    const { text } = (await start()).shown.agents.done.lastWords!;
    const { stdout } = spawnSync(process.execPath, [cli, 'show', 'done', '--json'], { env });
    expect(JSON.parse(String(stdout)).agent.lastWords).toBe(text);
  });

  test('keep their cache while it is used, and one that is not used goes', async () => {
    const { start, folder, cache } = await setUp();
    await start();
    const [used, unused] = [cache(), join(folder, 'unused')];
    writeFileSync(unused, '');
    for (const path of [used, unused]) utimesSync(path, 1000, 1000);
    await start();
    expect([used, unused].map(existsSync)).toEqual([true, false]);
  });

  test('leave no cache once they are deleted', async () => {
    const { world, done, start, folder } = await setUp();
    await start();
    rmSync(dirname(dirname(done.path)), { recursive: true });
    await world.verdicts();
    expect(readdirSync(folder)).toEqual([]);
  });

  test('are read again if the cache is corrupt, which is logged', async () => {
    const { world, start, cache } = await setUp();
    const first = await start();
    writeFileSync(cache(), readFileSync(cache(), 'latin1').replace('dead', 'deaf'), 'latin1');
    expect((await start()).shown).toEqual(first.shown);
    expect(world.logged).toContainEqual(expect.stringContaining('Passed over the cache'));
    expect((await start()).read).toBeLessThan(SIZE);
  });
});

test("a build's id changes with any of its sources", () => {
  const project = scratch();
  mkdirSync(join(project, 'src/deep'), { recursive: true });
  writeFileSync(join(project, 'package.json'), '{}');
  const [first, same, other] = ['one', 'one', 'two'].map((text) => {
    writeFileSync(join(project, 'src/deep/fold.ts'), text);
    return buildIdOf(project);
  });
  expect(same).toBe(first);
  expect(other).not.toBe(first);
});

test.each([
  ['nested 2,000 deep', `{"a":${'['.repeat(2000)}${']'.repeat(2000)}}`],
  ['nested a million deep', `{"a":${'['.repeat(1e6)}${']'.repeat(1e6)}}`],
  ['too long to parse', `{"command":"${'x'.repeat(2 ** 20)}"}`],
  ['cut short', '{"command":"ma'],
])('arguments that are %s show as text', async (_, text) => {
  const world = new World();
  const { id, path } = calling(world, 'odd', { frame: undefined });
  const [usual, odd] = ['{"command":"make"}', text].map((one) => JSON.stringify(one));
  writeFileSync(path, readFileSync(path, 'utf8').replaceAll(usual, odd));
  const fleet = world.fleet();
  await fleet.settle();
  const start = expect.stringContaining(text.slice(0, 14));
  expect(byName(fleet).odd.debt).toMatchObject({ calls: [{ input: start }] });
  const { entries } = await fleet.source(dshHome(world)).history.inspect(id);
  expect(entries.at(-1)?.blocks).toMatchObject([{ kind: 'call', text: start }]);
});
