/** How much the Linux probe reads on a machine with many locks or descriptors. */

import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lockProbeFor } from '../../../src/system/locks';
import { LinuxLocks, runningKernel, type LinuxKernel } from '../../../src/system/locks/linux';
import type { PollRequest } from '../../../src/system/locks/probe';
import { World, holdLock } from '../../support/world';

/** Follows the locks on two folders, through a kernel whose table is what `table` returns. */
function probeOf(table: () => string, overrides: Partial<LinuxKernel> = {}) {
  const { home, clock } = new World();
  const work = { openings: 0, listed: [] as number[] };
  const kernel: LinuxKernel = {
    ...runningKernel,
    openTable: () => {
      work.openings++;
      const text = table();
      let at = 0;
      return { read: (bytes) => text.slice(at, (at += bytes)), close: () => undefined };
    },
    descriptorsOf: (pid) => (work.listed.push(pid), runningKernel.descriptorsOf(pid)),
    ...overrides,
  };
  const probe = new LinuxLocks(kernel, clock);
  const targets = probe.track(home);
  const [a, b] = ['a', 'b'].map((id) => join(home, id));
  const touch = (path: string) => targets.set(path, path, statSync(path));
  for (const path of [a, b]) {
    mkdirSync(path);
    touch(path);
  }
  let pollId = 0;
  const poll = async (request: Partial<PollRequest> = {}) => {
    clock.time += 500;
    const states = await probe.check(targets, { pollId: ++pollId, confirm: new Set(), ...request });
    return [a, b].map((id) => (states.known.get(id) ?? states.otherwise).kind).join();
  };
  return { a, b, work, clock, poll, touch };
}

describe('among 10,000 unrelated locks', () => {
  const strangers = Array.from(
    { length: 10_000 },
    (_, n) => `${n + 1}: POSIX  ADVISORY  WRITE 9 ff:ff:${n + 1} 0 EOF\n`,
  ).join('');
  const crowded = () => readFileSync('/proc/locks', 'utf8') + strangers;

  test('the table is read every five seconds, yet a death shows at the next poll', async () => {
    const { a, work, poll } = probeOf(crowded);
    const driver = await holdLock(a);
    await poll();
    work.openings = 0;
    for (let polls = 0; polls < 42; polls++) expect(await poll()).toBe('held,free');
    expect(work.openings).toBe(4);
    await driver.kill();
    expect(await poll()).toBe('free,free');
  });

  test('so does the death of a driver that cannot be inspected', async () => {
    const { a, poll } = probeOf(crowded, { descriptorsOf: () => Promise.resolve(null) });
    const driver = await holdLock(a);
    expect([await poll(), await poll()]).toEqual(['held,free', 'held,free']);
    await driver.kill();
    expect(await poll()).toBe('free,free');
  });

  test("a new driver shows once its agent's files change, or within five seconds", async () => {
    const { a, b, clock, poll, touch } = probeOf(crowded);
    await poll();
    await holdLock(a);
    touch(a);
    expect(await poll()).toBe('held,free');
    await holdLock(b);
    clock.time += 4500;
    expect(await poll()).toBe('held,held');
  });
});

describe('the search for a holder that the table omits', () => {
  const empty = () => '';

  test('is not repeated for rechecks, which still find a new process', async () => {
    const { a, work, poll } = probeOf(empty);
    const recheck = () => poll({ confirm: new Set([a]), recheckOnly: true });
    for (let rechecks = 0; rechecks < 10; rechecks++) expect(await recheck()).toBe('free,free');
    expect(work.listed.filter((pid) => pid === process.pid)).toHaveLength(1);
    await holdLock(a);
    expect(await recheck()).toBe('held,free');
  });

  test('covers every process again before an alarm', async () => {
    let hidden = true;
    const { a, poll } = probeOf(empty, {
      descriptorsOf: async (pid) => (hidden ? [] : runningKernel.descriptorsOf(pid)),
    });
    await holdLock(a);
    expect(await poll({ confirm: new Set([a]) })).toBe('free,free');
    hidden = false;
    expect(await poll({ confirm: new Set([a]) })).toBe('held,free');
  });

  test('lets other work run, however many descriptors one process has', async () => {
    let interrupted = false;
    function* untilInterrupted(pid: number) {
      setImmediate(() => (interrupted = true));
      for (let fd = 0; !interrupted; fd++) {
        if (fd === 20_000_000) throw new Error('The search never paused.');
        yield { pid, fd: `${fd}`, target: '/dev/null' };
      }
    }
    const { a, poll } = probeOf(empty, { descriptorsOf: async (pid) => untilInterrupted(pid) });
    expect(await poll({ confirm: new Set([a]) })).toBe('free,free');
    expect(interrupted).toBe(true);
  });

  test('misses no driver that starts while it runs', async () => {
    let driver: Promise<unknown> | undefined;
    const { a, clock, poll } = probeOf(() => readFileSync('/proc/locks', 'utf8'), {
      descriptorsOf: async () => {
        clock.time += 1000;
        await (driver ??= holdLock(a));
        return null;
      },
    });
    expect(await poll({ confirm: new Set([a]) })).toBe('held,free');
  });
});

test('a probe that cannot check locks says so in the log once', async () => {
  const world = new World();
  world.program('lsof', 'echo "lsof: no permission" >&2');
  const probe = lockProbeFor('darwin', world.env, world.clock, world.machine.log);
  const targets = probe.track(world.home);
  targets.set('it', world.home, statSync(world.home));
  for (const pollId of [1, 2]) await probe.check(targets, { pollId, confirm: new Set(['it']) });
  expect(world.logged).toEqual([
    'warn: No lock can be checked: lsof gave no answer (lsof: no permission).',
  ]);
});

test('the table is not read again for a source that has no lock files', async () => {
  const world = new World();
  let readings = 0;
  const openTable = () => (readings++, runningKernel.openTable());
  const probe = new LinuxLocks({ ...runningKernel, openTable }, world.clock);
  const targets = probe.track(world.home);
  const check = (pollId: number) => probe.check(targets, { pollId, confirm: new Set() });
  await check(1);
  readings = 0;
  await check(2);
  expect(readings).toBe(0);
  targets.set('it', world.home, statSync(world.home));
  await check(3);
  expect(readings).toBe(1);
});
