/** Reads of file contents that are bounded in size and never block on a pipe. */

import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readSync,
  type Stats,
} from 'node:fs';
import { ifReadable, unlessMissing } from './files';

/** No single record is read whole beyond this. */
export const RECORD_LIMIT = 64 * 1024 * 1024;

export interface FileText {
  text: string;
  modifiedAt: number;
}

export interface FileTail extends FileText {
  /** Whether the file begins before `text` does. */
  cut: boolean;
}

const utf8 = new TextDecoder();

/** Decodes UTF-8, replacing bad bytes and dropping a byte-order mark. */
export function decode(bytes: Uint8Array): string {
  return utf8.decode(bytes);
}

/** Runs `use` on an open regular file. Null if there is none at `path`. */
export function withFile<T>(path: string, use: (fd: number, stats: Stats) => T): T | null {
  // Opening a pipe would otherwise block until somebody writes to it.
  const fd = unlessMissing(path, () => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
  if (fd === null) {
    if (ifReadable(() => lstatSync(path, { throwIfNoEntry: false }))?.isSymbolicLink())
      throw new Error('it is a link to nothing');
    return null;
  }
  try {
    const stats = fstatSync(fd);
    if (!stats.isFile()) throw new Error('it is not a regular file');
    return use(fd, stats);
  } finally {
    closeSync(fd);
  }
}

/** Reads `length` bytes from `start`, or fewer at the end of the file. */
export function readRange(fd: number, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  let filled = 0;
  while (filled < length) {
    const count = readSync(fd, bytes, filled, length - filled, start + filled);
    if (count === 0) break;
    filled += count;
  }
  return bytes.subarray(0, filled);
}

export function tooLarge(limit: number, subject = 'it'): Error {
  return new Error(`${subject} is larger than the limit of ${limit / 1024 / 1024} MB`);
}

/** The whole file, or null if there is none. Throws if it is larger than `limit` bytes. */
export function readText(path: string, limit: number = RECORD_LIMIT): FileText | null {
  return withFile(path, (fd, { size, mtimeMs }) => {
    if (size > limit) throw tooLarge(limit);
    return { text: decode(readRange(fd, 0, size)), modifiedAt: mtimeMs };
  });
}

/** The first `bytes` of a file. */
export function readHead(path: string, bytes: number): FileText | null {
  return withFile(path, (fd, { size, mtimeMs }) => ({
    text: decode(readRange(fd, 0, Math.min(size, bytes))),
    modifiedAt: mtimeMs,
  }));
}

/** The last `bytes` of a file, from the first line that begins within them. */
export function readTail(path: string, bytes: number): FileTail | null {
  return withFile(path, (fd, { size, mtimeMs }) => {
    const cut = size > bytes;
    const tail = readRange(fd, Math.max(0, size - bytes), Math.min(size, bytes));
    const firstBreak = cut ? tail.indexOf('\n') : -1;
    const start = firstBreak + 1 < tail.length ? firstBreak + 1 : 0;
    return { text: decode(tail.subarray(start)), modifiedAt: mtimeMs, cut };
  });
}
