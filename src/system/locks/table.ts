/**
 * Reads `/proc/locks` so that no row is lost. The kernel serves it a page at a time, and each read
 * resumes at a row number. When locks ahead of that row are released between two reads, the rest
 * move up, and some that were held all along are never shown.
 */

import { closeSync, openSync, readSync } from 'node:fs';

/** The kernel fills a read of this size in one step, in which no lock can change. */
const WINDOW_BYTES = 3800;
/** A lock that is released and retaken can fake an overlap, so one unbroken pass is not trusted. */
const UNBROKEN_PASSES = 3;
const MAX_PASSES = 60;
const TIME_LIMIT_MS = 500;

/** One `flock` that is held. */
export interface TableRow {
  pid: number;
  dev: number;
}

export interface TableReading {
  /** What was read, so that the same need not be parsed again. */
  text: string;
  /** The rows for each inode number. The same row may appear more than once. */
  byInode: ReadonlyMap<number, readonly TableRow[]>;
  /** How many locks of any kind the table listed, which is what reading it costs. */
  size: number;
  /** Whether every lock that was held throughout the reading is in it. */
  complete: boolean;
}

/** The table, opened once and read from its start. */
export interface TableCursor {
  /** Returns the next window: fewer than `bytes` near the end, and an empty string at the end. */
  read(bytes: number): string;
  close(): void;
}

export function openLockTable(): TableCursor {
  const fd = openSync('/proc/locks', 'r');
  const buffer = Buffer.allocUnsafe(WINDOW_BYTES);
  return {
    read: (bytes) => buffer.toString('latin1', 0, readSync(fd, buffer, 0, bytes, null)),
    close: () => closeSync(fd),
  };
}

/** Reads the table in one pass, which may skip rows. It is usually as it was at the `last` reading. */
export function readTable(open: () => TableCursor, last?: TableReading): TableReading {
  const cursor = open();
  try {
    const windows = [cursor.read(WINDOW_BYTES)];
    while (windows.at(-1) !== '') windows.push(cursor.read(WINDOW_BYTES));
    const text = windows.join('');
    return text === last?.text ? { ...last, complete: false } : parse(text, false);
  } finally {
    cursor.close();
  }
}

/** Makes passes until the table is known to be covered, or the time is up. */
export function readWholeTable(open: () => TableCursor): TableReading {
  const deadline = performance.now() + TIME_LIMIT_MS;
  let text = '';
  let unbroken = 0;
  for (let passes = 1; ; passes++) {
    const windows = readStaggered(open);
    const textOf = (cursor: number): string =>
      windows.filter((_, at) => at % 2 === cursor).join('');
    const [first, second] = [textOf(0), textOf(1)];
    // The two cursors pause at different rows, so they cannot both have skipped the same one.
    if (first === second) return parse(text + first, true);
    text += first + second;
    if (overlapThroughout(windows) && ++unbroken === UNBROKEN_PASSES) return parse(text, true);
    const late = passes >= UNBROKEN_PASSES && performance.now() > deadline;
    if (late || passes === MAX_PASSES) return parse(text, false);
  }
}

/** Indexes the `flock` rows. Rows that begin with `->` are processes waiting for a lock, and do not match. */
function parse(text: string, complete: boolean): TableReading {
  const byInode = new Map<number, TableRow[]>();
  const rows = text.matchAll(/^\d+: FLOCK +\w+ +\w+ +(-?\d+) ([0-9a-f]+):([0-9a-f]+):(\d+) /gm);
  for (const [, pid, major = '', minor = '', inode] of rows) {
    const row = { pid: Number(pid), dev: deviceNumber(parseInt(major, 16), parseInt(minor, 16)) };
    const others = byInode.get(Number(inode));
    if (others) others.push(row);
    else byInode.set(Number(inode), [row]);
  }
  // Rows are numbered from 1.
  const lastRow = text.slice(text.lastIndexOf('\n', text.length - 2) + 1);
  return { text, byInode, size: parseInt(lastRow) || 0, complete };
}

function deviceNumber(major: number, minor: number): number {
  return (minor & 0xff) + major * 0x100 + (minor >>> 8) * 0x100000;
}

/**
 * Two cursors take turns, half a window apart, so that each reads across the other's pauses.
 * Returns the windows in the order in which they were read.
 */
function readStaggered(open: () => TableCursor): string[] {
  const cursors: TableCursor[] = [];
  try {
    cursors.push(open());
    cursors.push(open());
    const windows: string[] = [];
    for (let size = WINDOW_BYTES / 2, ended = 0, turn = 0; ended < 2; turn = 1 - turn) {
      const window = cursors[turn]?.read(size) ?? '';
      windows.push(window);
      ended = window === '' ? ended + 1 : 0;
      size = WINDOW_BYTES;
    }
    return windows;
  } finally {
    for (const cursor of cursors) cursor.close();
  }
}

/** Whether a chain of windows, each sharing a row with earlier ones, reaches the table's end. */
function overlapThroughout(windows: readonly string[]): boolean {
  const covered = new Set<string>();
  for (const [index, window] of windows.entries()) {
    // Each cursor's first window is the head. A later one opens with the rest of a row read before.
    const lines = window.split('\n').slice(index < 2 ? 0 : 1, -1);
    const rows = lines
      .map((line) => line.slice(line.indexOf(' ')))
      .filter((row) => !hasWaiter(row));
    if (index >= 2 && !rows.some((row) => covered.has(row))) continue;
    // A window also ends short before a lock whose waiters do not fit in it.
    const short = window.length < (index === 0 ? WINDOW_BYTES / 2 : WINDOW_BYTES);
    if (short && !hasWaiter(windows[index + 2] ?? '')) return true;
    for (const row of rows) covered.add(row);
  }
  return false;
}

function hasWaiter(text: string): boolean {
  return text.includes('->');
}
