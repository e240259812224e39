/** Drivers whose descriptors we cannot list, while other locks come and go. */

import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { LinuxKernel } from '../../../src/system/locks/linux';
import { foreignLocks } from '../../support/foreign-locks';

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
  const { paths, ask } = foreignLocks(1, { openTable: pagedTable(rows, drain) });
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
  const { paths, ask } = foreignLocks(1, { openTable: pagedTable(rows, replace) });
  expect([await ask(paths), await ask()]).toEqual([['unknown'], ['unknown']]);
  restless = false;
  expect(await ask()).toEqual(['free']);
});
