import { spawnSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import type { RolloutWriter } from '../../../../src/demo/codex-writer';
import { Holders, isEditorsHost, kindOfHolder } from '../../../../src/harnesses/codex/holders';
import * as files from '../../../../src/system/files';
import { lockProbeFor } from '../../../../src/system/locks';
import { LinuxLocks, runningKernel } from '../../../../src/system/locks/linux';
import { findWithLsof } from '../../../../src/system/locks/writers';
import { bundleOf } from '../../../support/bundle';
import {
  calling,
  codexHome,
  fakeDaemon,
  holdAsCodex,
  lockPathOf,
  prompted,
  rollout,
  workNow,
} from '../../../support/codex';
import { hasLsof } from '../../../support/requirements';
import { settleFiles } from '../../../support/settle-files';
import { World, holdLock, idleProcess } from '../../../support/world';

const DIED = { driver: { kind: 'gone' }, cause: 'died', attention: true };
const unknown = (why: string) => ({
  driver: { kind: 'unknown', why: expect.stringContaining(why) },
  attention: false,
});
const openForWriting = ({ path }: RolloutWriter) => idleProcess('exec 7>>"$1"', path);

describe('the writer lock', () => {
  test('shows a driver for as long as it is held, and its file means nothing', async () => {
    const world = new World();
    const log = rollout(world);
    const holder = await holdLock(lockPathOf(world, log));
    workNow(log).prompt('a');
    const poll = await world.watch();
    expect((await poll(5000)).a).toMatchObject({ state: 'streaming', driver: { pid: holder.pid } });
    log.call('c1', {});
    expect((await poll(5000)).a).toMatchObject({ state: 'working', attention: false });
    log.call('c2', {}, 'request_user_input');
    expect((await poll(5000)).a).toMatchObject({
      wait: { kind: 'question', call: { id: 'c2' } },
      attention: true,
    });
    await holder.kill();
    await poll(0);
    expect((await poll(5000)).a).toMatchObject({ ...DIED, wait: null });
  });

  test('is followed when its file is replaced, even for an old thread', async () => {
    const world = new World();
    const log = prompted(world, 'a').answer('Yes.', 100).end();
    const path = lockPathOf(world, log);
    writeFileSync(path, '');
    const poll = await world.watch();
    rmSync(path);
    // This may take the inode that has just been freed.
    await holdLock(lockPathOf(world, { id: 'aaaa' }));
    const { pid } = await holdLock(path);
    workNow(log).prompt('More.');
    expect((await poll(0)).a.driver).toMatchObject({ kind: 'alive', pid });
  });

  test('costs nothing while it is a leftover in a folder that does not change', async () => {
    const world = new World();
    const path = lockPathOf(world, prompted(world, 'a').answer('Yes.', 100).end());
    writeFileSync(path, '');
    await settleFiles();
    const statOf = vi.spyOn(files, 'statOf');
    const poll = await world.watch();
    expect(statOf).toHaveBeenCalledWith(path);
    statOf.mockClear();
    await poll(5000);
    expect(statOf).not.toHaveBeenCalledWith(path);
  });

  test('held beside a closed turn leaves the verdict as it is', async () => {
    const world = new World();
    const [idle, failed] = [rollout(world), rollout(world)];
    for (const log of [idle, failed]) await holdLock(lockPathOf(world, log));
    workNow(idle).prompt('idle').answer('Yes.', 100).end();
    workNow(failed).prompt('failed').end({ message: 'Down.', codex_error_info: 'other' });
    expect(await world.verdicts()).toMatchObject({
      idle: { state: 'resting', driver: { kind: 'gone' } },
      failed: { cause: 'provider-error', attention: true },
    });
  });

  test('held by a process younger than the turn drives nothing', async () => {
    const world = new World();
    await holdLock(lockPathOf(world, calling(world, 'a', { ageMs: 300 })));
    expect((await world.verdicts()).a).toMatchObject(DIED);
  });

  test('held by exec drives its own thread whatever the clock says, but not a subagent', async () => {
    const world = new World();
    const root = calling(world, 'root');
    for (const log of [root, root.subagent('audit', 'A').startTurn()])
      await holdAsCodex(world, log, 'exec');
    expect(await world.verdicts()).toMatchObject({
      root: { state: 'working', actions: [{ id: 'stop' }, { id: 'terminal' }] },
      'audit (A)': DIED,
    });
  });

  test('taken after a death was seen drives nothing, until a turn starts', async () => {
    const world = new World();
    // Its rows are dated ahead, so that no holder is younger than they are.
    const log = calling(world, 'a', { ageMs: -60_000 });
    const poll = await world.watch();
    expect((await poll(5000)).a).toMatchObject(DIED);
    await holdLock(lockPathOf(world, log));
    expect((await poll(5000)).a).toMatchObject(DIED);
    log.prompt('Go on.');
    expect((await poll(0)).a.state).toBe('streaming');
  });
});

describe('an old release', () => {
  test('is found by its open rollout, which a reader does not count as', async () => {
    const world = new World();
    const [driven, read] = [rollout(world, { old: true }), rollout(world, { old: true })];
    const writer = await openForWriting(driven);
    await idleProcess('exec 7<"$1"', read.path);
    workNow(driven).prompt('driven');
    workNow(read).prompt('read');
    const poll = await world.watch();
    expect((await poll(0)).driven.driver).toMatchObject({ kind: 'alive', pid: writer.pid });
    expect((await poll(5000)).read).toMatchObject(DIED);
    await writer.kill();
    await poll(0);
    expect((await poll(5000)).driven).toMatchObject(DIED);
  });

  test('is looked for before any alarm, in one search for hundreds of orphans', async () => {
    const world = new World();
    for (let index = 0; index < 200; index++) calling(world, `orphan ${index}`);
    const quiet = rollout(world);
    await openForWriting(quiet);
    workNow(quiet).prompt('quiet');
    world.clock.time += 10 * 60_000;
    const search = vi.spyOn(Holders.prototype, 'searchWriters');
    const { quiet: verdict, ...orphans } = await world.verdicts();
    expect(verdict).toMatchObject({ state: 'streaming', attention: false });
    expect(Object.values(orphans).filter(({ cause }) => cause === 'died')).toHaveLength(200);
    expect(search.mock.calls.filter(([threads]) => threads.length > 0)).toHaveLength(1);
  });

  test.runIf(hasLsof)('is found by lsof too', async () => {
    const world = new World();
    const [written, read] = [rollout(world), rollout(world)];
    const { pid } = await openForWriting(written);
    await idleProcess('exec 7<"$1"', read.path);
    const writers = await findWithLsof(new Set([written.path, read.path, '/missing']), world.env);
    expect(writers).toMatchObject([{ pid, path: written.path }]);
  });
});

describe('the daemon', () => {
  async function setUp() {
    const world = new World();
    const log = rollout(world);
    await holdLock(lockPathOf(world, log));
    workNow(log).prompt('a').call('c1', {});
    const daemon = await fakeDaemon(world);
    const poll = await world.watch();
    const given = async (status: object) => {
      daemon.statuses[log.id] = status;
      await poll(5000);
      return (await poll(5000)).a;
    };
    return { log, daemon, poll, given };
  }

  test('decides for a thread that it has loaded, and for no other', async () => {
    const { given } = await setUp();
    const canStop = { actions: [{ id: 'stop' }, { id: 'terminal' }] };
    expect(await given({ type: 'notLoaded' })).toMatchObject({
      state: 'working',
      actions: [{ id: 'terminal' }],
    });
    expect(await given({ type: 'active', activeFlags: [] })).toMatchObject({
      state: 'working',
      ...canStop,
    });
    expect(await given({ type: 'idle' })).toMatchObject(DIED);
  });

  test('tells of an approval, which ends when the rollout moves on', async () => {
    const { log, poll, given } = await setUp();
    expect(await given({ type: 'active', activeFlags: ['waitingOnApproval'] })).toMatchObject({
      wait: { kind: 'approval', call: { id: 'c1' } },
      attention: true,
    });
    log.result('c1', 'ok');
    expect((await poll(0)).a).toMatchObject({ state: 'streaming', attention: false });
  });

  test('changes no verdict by failing to answer', async () => {
    const { daemon, given } = await setUp();
    await given({ type: 'active', activeFlags: ['waitingOnApproval'] });
    daemon.hangsUp = true;
    expect(await given({ type: 'idle' })).toMatchObject({ state: 'waiting' });
  });

  test('is asked nothing while no turn is open', async () => {
    const { log, daemon, poll } = await setUp();
    expect(daemon.calls.map(({ method }) => method)).toEqual([
      'initialize',
      'initialized',
      'thread/read',
    ]);
    log.result('c1', 'ok').answer('Done.', 100).end();
    for (let round = 0; round < 3; round++) await poll(5000);
    expect(daemon.calls).toHaveLength(3);
  });
});

test.each([
  [
    'network filesystem',
    (world: World) =>
      new LinuxLocks({ ...runningKernel, filesystemType: () => 0x6969 }, world.clock),
  ],
  ['this system', (world: World) => lockProbeFor('win32', world.env, world.clock)],
])('with %s, an open turn is uncertain and gets no second writer', async (why, probe) => {
  const world = new World();
  world.machine = { ...world.machine, locks: probe(world) };
  const { id } = calling(world, 'open');
  prompted(world, 'failed').end({ message: 'Down.', codex_error_info: 'other' });
  expect(await world.verdicts()).toMatchObject({
    open: unknown(why),
    failed: { cause: 'provider-error' },
  });
  const fleet = world.fleet();
  await fleet.settle();
  await expect(
    fleet.source(codexHome(world)).sender.route(id, fleet.launchFor(codexHome(world))),
  ).rejects.toMatchObject({
    message: expect.stringContaining(why),
    redirect: { terminal: true },
  });
});

const CONTAINER = ['--map-root-user', '--mount', '--pid', '--fork', '--mount-proc'];

test.skipIf(spawnSync('unshare', [...CONTAINER, 'true']).status !== 0)(
  'in a container that the home is mounted into, a lock that may be held outside is uncertain',
  async () => {
    const world = new World();
    const outside = rollout(world);
    await holdLock(lockPathOf(world, outside));
    workNow(outside).prompt('outside');
    workNow(rollout(world)).prompt('no lock file');
    const script = 'mount --bind "$HOME/.codex" "$HOME/.codex" && exec "$@"';
    const status = [process.execPath, bundleOf('src/cli/main.ts'), 'status', '--json'];
    const { stdout } = spawnSync('unshare', [...CONTAINER, 'sh', '-c', script, 'sh', ...status], {
      env: world.env,
      encoding: 'utf8',
    });
    const agents = JSON.parse(stdout).agents.map((agent: any) => [agent.name, agent]);
    expect(Object.fromEntries(agents)).toMatchObject({
      outside: { uncertain: true, attention: false },
      'no lock file': { uncertain: false, cause: 'died' },
    });
  },
);

test.each([
  ['/opt/codex exec --json -', 'exec'],
  ['codex -c a=b -m exec e hello', 'exec'],
  ['codex app-server --listen unix://', 'host'],
  ['codex', 'host'],
  ['codex resume --last', 'host'],
  ['codex --new-option value exec', 'unknown'],
  ['codex review', 'unknown'],
  ['vim exec', 'unknown'],
])('a holder that runs “%s” is of the kind %s', (command, kind) => {
  expect(kindOfHolder({ pid: 1, since: 0, hasLock: true, argv: command.split(' ') })).toBe(kind);
});

test.each([
  ['codex -c a=b app-server', true],
  ['codex app-server --listen unix://', false],
  ['codex exec mend the app-server', false],
])("“%s”, split at spaces as on macOS, is an editor's host: %s", (command, is) => {
  expect(isEditorsHost({ pid: 1, since: 0, hasLock: true, argv: command.split(' ') })).toBe(is);
});
