/** Drivers whose descriptors we cannot list, while other locks come and go. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { LinuxLocks, runningKernel, type LinuxKernel } from '../../../src/system/locks/linux';
import { holdLock, scratch } from '../../support/world';

const CHURN = `
  use Fcntl ':flock';
  $| = 1;
  my @files = map { open my $file, '>', "$ARGV[0]/$_" or die $!; $file } 1 .. 500;
  print "ready\\n";
  while (1) { flock $_, LOCK_EX for @files; flock $_, LOCK_UN for @files }`;

async function churn() {
  const child = spawn('perl', ['-e', CHURN, scratch()], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  onTestFinished(async () => void (child.kill('SIGKILL'), await exited));
  await once(child.stdout, 'data');
}

/** Folders to lock, and a probe that sees them as it would another user's. */
function watch(count: number, kernel: Partial<LinuxKernel> = {}) {
  const probe = new LinuxLocks({ ...runningKernel, descriptorsOf: () => null, ...kernel });
  const targets = probe.track(scratch());
  const paths = Array.from({ length: count }, (_, n) => join(targets.folder, String(n)));
  for (const path of paths) {
    mkdirSync(path);
    targets.set(path, path, statSync(path));
  }
  let round = 0;
  const ask = async (confirm: string[] = []) => {
    const question = { pollId: ++round, confirm: new Set(confirm) };
    const { known, otherwise } = await probe.check(targets, question);
    return paths.map((path) => (known.get(path) ?? otherwise).kind);
  };
  return { paths, ask };
}

test('among 2,000 churning locks no holder is reported free, and a death is confirmed', async () => {
  const { paths, ask } = watch(30);
  const drivers = await Promise.all(paths.map((path) => holdLock(path)));
  await Promise.all([churn(), churn(), churn(), churn()]);
  for (let look = 0; look < 100; look++)
    expect(await ask(look % 2 ? paths : [])).not.toContain('free');
  await drivers[0].kill();
  await expect.poll(() => ask(paths)).toEqual(['free', ...Array(29).fill('held')]);
});

/** A table served as the kernel does it: each read resumes at a row number, after `change` has run. */
function pagedTable(rows: string[], change: () => void): LinuxKernel['openTable'] {
  return () => {
    let [next, buffered] = [0, ''];
    const read = (bytes: number) => {
      change();
      while (buffered.length < bytes && next < rows.length)
        buffered += `${next + 1}: FLOCK  ADVISORY  WRITE ${rows[next++]} 0 EOF\n`;
      const window = buffered.slice(0, bytes);
      buffered = buffered.slice(bytes);
      return window;
    };
    return { read, close: () => undefined };
  };
}

function rowOf(path: string) {
  const { dev, ino } = statSync(path);
  const [major, minor] = [(dev >> 8) & 0xfff, (dev & 0xff) | ((dev >>> 20) << 8)];
  return `7 ${major.toString(16)}:${minor.toString(16)}:${ino}`;
}

let strangers = 0;
const strangerRows = (count: number) =>
  Array.from({ length: count }, () => `9 ff:ff:${++strangers}`);

test('a holder is found wherever its row is, while the rows ahead of it drain', async () => {
  const rows: string[] = [];
  const drain = () => rows.length > 400 && rows.splice(0, 7);
  const { paths, ask } = watch(1, { openTable: pagedTable(rows, drain) });
  for (let behind = 0; behind < 390; behind++) {
    rows.splice(
      0,
      Infinity,
      ...strangerRows(900 - behind),
      rowOf(paths[0]),
      ...strangerRows(behind),
    );
    expect(await ask(behind % 2 ? paths : [])).toEqual(['held']);
  }
});

test('a table that never holds still leaves the lock unknown, until it does', async () => {
  const rows: string[] = [];
  let restless = true;
  const replace = () => restless && rows.splice(0, Infinity, ...strangerRows(300));
  const { paths, ask } = watch(1, { openTable: pagedTable(rows, replace) });
  expect([await ask(paths), await ask()]).toEqual([['unknown'], ['unknown']]);
  restless = false;
  expect(await ask()).toEqual(['free']);
});
