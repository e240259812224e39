import { mkdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { lockProbeFor } from '../../../src/system/locks';
import { LinuxLocks, runningKernel } from '../../../src/system/locks/linux';
import type { LockProbe } from '../../../src/system/locks/probe';
import { inToolCall } from '../../support/litany';
import { hasLsof } from '../../support/requirements';
import { World, byName, holdLock, idleProcess } from '../../support/world';

const ORPHAN = { orphan: 'tool-window', uncertain: false };
const DRIVEN = { state: 'working', orphan: null };
const UNKNOWN = { uncertain: true, orphan: null, cause: null, attention: false };

function orchard(path?: string) {
  const world = new World();
  const ws = world.workspace({}, path);
  return { world, held: inToolCall(ws, 'held').inbox, free: inToolCall(ws, 'free').inbox };
}

const realTable = () => readFileSync('/proc/locks', 'utf8');

/** A kernel whose table is what `table` returns when it is opened. */
function showing(table: () => string) {
  const openTable = () => {
    let rest = table();
    const read = (bytes: number) => {
      const window = rest.slice(0, bytes);
      rest = rest.slice(bytes);
      return window;
    };
    return { read, close: () => undefined };
  };
  return { ...runningKernel, openTable };
}

/** Checks the lock on `path` alone, always within the same poll. */
function checker(probe: LockProbe, path: string) {
  const targets = probe.track(path);
  targets.set('it', path, statSync(path));
  return async (...confirm: string[]) => {
    const { known, otherwise } = await probe.check(targets, {
      pollId: 1,
      confirm: new Set(confirm),
    });
    return (known.get('it') ?? otherwise).kind;
  };
}

describe.each(hasLsof ? ['linux', 'darwin'] : ['linux'])('within one poll on %s', (platform) => {
  test('a confirmation rests on a reading made after it was requested', async () => {
    const { world, held } = orchard();
    const check = checker(lockProbeFor(platform, world.env, world.clock), held);
    expect(await check('it')).toBe('free');
    const driver = await holdLock(held);
    expect(await check('it')).toBe('held');
    await driver.kill();
    expect(await check('it')).toBe('free');
  });

  test('a shell whose folder is the inbox is no driver', async () => {
    const { world, free } = orchard();
    await idleProcess('cd "$1"', free);
    expect(await checker(lockProbeFor(platform, world.env, world.clock), free)('it')).toBe('free');
  });

  test('a source that checks late gets no old reading', async () => {
    const { world, held, free } = orchard();
    const probe = lockProbeFor(platform, world.env, world.clock);
    const [early, late] = [checker(probe, free), checker(probe, held)];
    await early();
    await holdLock(held);
    await world.clock.sleep(2000);
    expect(await late()).toBe('held');
  });
});

describe('on Linux', () => {
  test('one reading of the table serves every workspace', async () => {
    const { world, held } = orchard();
    inToolCall(world.workspace({}, 'second'), 'other');
    await holdLock(held);
    let openings = 0;
    const counted = showing(() => (openings++, realTable()));
    world.machine.locks = new LinuxLocks(counted, world.clock);
    const fleet = world.fleet();
    await fleet.settle();
    expect(byName(fleet)).toMatchObject({ held: DRIVEN, free: ORPHAN, other: ORPHAN });
    openings = 0;
    await fleet.poll();
    expect(openings).toBe(1);
  });

  test('a process that merely has the inbox open is no driver', async () => {
    const { world, free } = orchard();
    await idleProcess('exec 7<"$1"', free);
    expect((await world.verdicts()).free).toMatchObject(ORPHAN);
  });

  test.each([
    ['names another device', (table: string) => table.replace(/ [0-9a-f]+:[0-9a-f]+:/g, ' 00:9f:')],
    ['omits the lock', () => ''],
  ])('fdinfo finds the driver when the table %s', async (_, distort) => {
    const { world, held } = orchard();
    await holdLock(held);
    world.machine.locks = new LinuxLocks(showing(() => distort(realTable())));
    expect(await world.verdicts()).toMatchObject({ held: DRIVEN, free: ORPHAN });
  });

  test('a lock on the same inode number of another device is not ours', async () => {
    const { world, free } = orchard();
    const lockTable = () =>
      `1: FLOCK  ADVISORY  WRITE ${process.pid} 00:9f:${statSync(free).ino} 0 EOF\n`;
    world.machine.locks = new LinuxLocks(showing(lockTable));
    expect((await world.verdicts()).free).toMatchObject(ORPHAN);
  });

  test("another user's lock on a folder that was made again is found", async () => {
    const { held } = orchard();
    const check = checker(new LinuxLocks({ ...runningKernel, descriptorsOf: () => null }), held);
    renameSync(held, `${held}.old`);
    mkdirSync(held);
    await holdLock(held);
    expect(await check('it')).toBe('held');
  });

  test('on a network filesystem only a visible lock proves anything', async () => {
    const { world, held } = orchard();
    await holdLock(held);
    world.machine.locks = new LinuxLocks({ ...runningKernel, filesystemType: () => 0x6969 });
    expect(await world.verdicts()).toMatchObject({ held: DRIVEN, free: UNKNOWN });
  });
});

describe('by lsof', () => {
  function onMac(path?: string) {
    const made = orchard(path);
    made.world.machine.locks = lockProbeFor('darwin', made.world.env, made.world.clock);
    return made;
  }

  test.runIf(hasLsof)(
    'the real lsof tells driven from free, whatever the path is spelled with',
    async () => {
      const { world, held } = onMac('été 雪');
      await holdLock(held);
      expect(await world.verdicts()).toMatchObject({ held: DRIVEN, free: ORPHAN });
    },
  );

  test.runIf(hasLsof)('a lock that the shared reading did not cover is checked', async () => {
    const { world, held, free } = onMac();
    await holdLock(held);
    const late = world.machine.locks.track(held);
    await checker(world.machine.locks, free)();
    late.set('it', held, statSync(held));
    const { known } = await world.machine.locks.check(late, { pollId: 1, confirm: new Set() });
    expect(known.get('it')?.kind).toBe('held');
  });

  test.each(['echo "lsof: no permission" >&2', 'echo "COMMAND PID"'])(
    'lsof doing %j leaves it unknown',
    async (body) => {
      const { world } = onMac();
      world.program('lsof', body);
      expect((await world.verdicts()).free).toMatchObject(UNKNOWN);
    },
  );

  test('a volume that is not local leaves it unknown', async () => {
    const { world } = onMac();
    world.program('lsof', 'exit 1');
    world.program(
      'mount',
      `echo "/dev/disk1 on / (apfs, local)"; echo "nas:/x on $HOME (nfs, nodev)"`,
    );
    expect((await world.verdicts()).free).toMatchObject(UNKNOWN);
  });
});

test('elsewhere it is unknown', async () => {
  const { world } = orchard();
  world.machine.locks = lockProbeFor('win32', world.env, world.clock);
  expect((await world.verdicts()).free).toMatchObject({
    ...UNKNOWN,
    driver: { why: expect.stringContaining('does not show which process') },
  });
});
