import { isUtf8 } from 'node:buffer';
import {
  accessSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readSync,
  readdirSync,
  realpathSync,
  statSync,
  type Dirent,
  type Stats,
} from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { errorCode, errorMessage } from './errors';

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

/** Lossy UTF-8, without a byte-order mark. */
export function decode(bytes: Uint8Array): string {
  return utf8.decode(bytes);
}

/** What Node puts in a name for bytes that are not UTF-8, after which the name leads nowhere. */
const REPLACEMENT = '\ufffd';

export const MISNAMED = 'a folder name in its path is not valid UTF-8; rename that folder';

/** Whether `path` cannot be reached only because a folder on the way has a name that is not UTF-8. */
export function isMisnamed(path: string): boolean {
  if (!path.includes(REPLACEMENT) || statOf(path)) return false;
  const parent = dirname(path);
  if (!statOf(parent)) return isMisnamed(parent);
  return misnamedIn(parent).some((name) => name.toString() === basename(path));
}

/** The names, as bytes, of the folders in `folder` that no string can name. */
export function misnamedIn(folder: string): Buffer[] {
  const names = ifReadable(() => readdirSync(folder, 'buffer')) ?? [];
  return names.filter(
    (name) => !isUtf8(name) && ifReadable(() => statSync(bytePath(folder, name)))?.isDirectory(),
  );
}

export function bytePath(folder: string, name: Buffer): Buffer {
  return Buffer.concat([Buffer.from(folder + sep), name]);
}

/** Absence is an answer; any other failure is thrown. */
function unlessMissing<T>(path: string, read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'ENOTDIR') throw error;
    if (isMisnamed(path)) throw new Error(MISNAMED, { cause: error });
    return null;
  }
}

export function listNames(directory: string): string[] | null {
  return unlessMissing(directory, () => readdirSync(directory));
}

/** For a search, which passes over what it cannot list. */
export function pathsIn(folder: string): string[] {
  return (ifReadable(() => listNames(folder)) ?? []).map((name) => join(folder, name));
}

/** The same, leaving out what is plainly a file. */
export function foldersIn(folder: string): string[] {
  const entries = ifReadable(() => listEntries(folder)) ?? [];
  return entries.filter((entry) => !entry.isFile()).map(({ name }) => join(folder, name));
}

/** Throws if there is something at `path` that this user cannot read. */
export function requireReadable(path: string): void {
  unlessMissing(path, () =>
    accessSync(path, constants.R_OK | (isDirectory(path) ? constants.X_OK : 0)),
  );
}

/** Why what may be a folder cannot be looked into, if that is so. */
export function whyClosed(path: string): string | null {
  try {
    if (statOf(path)?.isDirectory() !== false) requireReadable(path);
    return null;
  } catch (error) {
    return errorMessage(error);
  }
}

/** A link whose target is gone, as after an unmount. */
export function isDangling(path: string): boolean {
  const link = ifReadable(() => lstatSync(path, { throwIfNoEntry: false }));
  return link?.isSymbolicLink() === true && !statOf(path);
}

/** Null for whatever cannot be reached. */
export function statOf(path: string): Stats | null {
  try {
    return statSync(path, { throwIfNoEntry: false }) ?? null;
  } catch {
    return null;
  }
}

export function isDirectory(path: string): boolean {
  return statOf(path)?.isDirectory() ?? false;
}

export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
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

export function readText(path: string, limit: number = RECORD_LIMIT): FileText | null {
  return withFile(path, (fd, { size, mtimeMs }) => {
    if (size > limit) throw tooLarge(limit);
    return { text: decode(readRange(fd, 0, size)), modifiedAt: mtimeMs };
  });
}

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

/** For evidence that is optional, where unreadable equals absent. */
export function ifReadable<T>(read: () => T | null): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

/** Two writes within one tick of the filesystem's clock can share a modification time. */
export const CLOCK_TICK_MS = 20;

/** A string that differs from the last one whenever the file may have changed in between. */
export function stampOf(stats: Stats | null): string {
  if (!stats) return '-';
  const stamp = `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
  return Math.abs(Date.now() - stats.ctimeMs) < CLOCK_TICK_MS
    ? `${stamp}?${performance.now()}`
    : stamp;
}

export function stampPaths(paths: readonly string[]): string {
  return paths.map((path) => stampOf(statOf(path))).join();
}

export function listEntries(directory: string): Dirent[] | null {
  return unlessMissing(directory, () => readdirSync(directory, { withFileTypes: true }));
}
