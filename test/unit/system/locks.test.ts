import { statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { lockProbeFor } from '../../../src/system/locks';
import { LinuxLocks, runningKernel } from '../../../src/system/locks/linux';
import { findPrograms } from '../../../src/system/programs';
import { inToolCall } from '../../support/litany';
import { World, holdLock, linger } from '../../support/world';

const ORPHAN = { orphan: 'tool-window', uncertain: false };
const DRIVEN = { state: 'working', orphan: null };
const UNKNOWN = { uncertain: true, orphan: null, cause: null, attention: false };

function orchard(path?: string) {
  const world = new World();
  const ws = world.workspace({}, path);
  return { world, held: inToolCall(ws, 'held').inbox, free: inToolCall(ws, 'free').inbox };
}

describe('on Linux', () => {
  test('one reading of the table serves every workspace', async () => {
    const { world, held } = orchard();
    inToolCall(world.workspace({}, 'second'), 'other');
    await holdLock(held);
    let readings = 0;
    world.machine.locks = new LinuxLocks({
      ...runningKernel,
      lockTable: () => (readings++, runningKernel.lockTable()),
    });
    expect(await world.verdicts()).toMatchObject({ held: DRIVEN, free: ORPHAN, other: ORPHAN });
    expect(readings).toBe(2);
  });

  test('a process that merely has the inbox open is no driver', async () => {
    const { world, free } = orchard();
    await linger('exec 7<"$1"', free);
    expect((await world.verdicts()).free).toMatchObject(ORPHAN);
  });

  test.each([
    ['names another device', (table: string) => table.replace(/ [0-9a-f]+:[0-9a-f]+:/g, ' 00:9f:')],
    ['omits the lock', () => ''],
  ])('fdinfo finds the driver when the table %s', async (_, distort) => {
    const { world, held } = orchard();
    await holdLock(held);
    world.machine.locks = new LinuxLocks({
      ...runningKernel,
      lockTable: () => distort(runningKernel.lockTable()),
    });
    expect(await world.verdicts()).toMatchObject({ held: DRIVEN, free: ORPHAN });
  });

  test('a lock on the same inode number of another device is not ours', async () => {
    const { world, free } = orchard();
    const lockTable = () =>
      `1: FLOCK  ADVISORY  WRITE ${process.pid} 00:9f:${statSync(free).ino} 0 EOF\n`;
    world.machine.locks = new LinuxLocks({ ...runningKernel, lockTable });
    expect((await world.verdicts()).free).toMatchObject(ORPHAN);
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

  const hasLsof = findPrograms('lsof', ['/usr/bin', '/usr/sbin']).length > 0;

  test.runIf(hasLsof)(
    'the real lsof tells driven from free, whatever the path is spelled with',
    async () => {
      const { world, held } = onMac('été 雪');
      await holdLock(held);
      expect(await world.verdicts()).toMatchObject({ held: DRIVEN, free: ORPHAN });
    },
  );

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
    driver: { why: expect.stringContaining('win32') },
  });
});
