import { isUtf8 } from 'node:buffer';
import {
  accessSync,
  constants,
  lstatSync,
  readdirSync,
  realpathSync,
  statSync,
  type Dirent,
  type Stats,
} from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { errorCode, errorMessage } from './errors';

/** What Node puts in a name for bytes that are not UTF-8, after which the name leads nowhere. */
const REPLACEMENT = '\ufffd';

export const NON_UTF8_NAME = 'a folder name in its path is not valid UTF-8; rename that folder';

/** Whether `path` cannot be reached only because a folder on the way has a name that is not UTF-8. */
export function hasNonUtf8Name(path: string): boolean {
  if (!path.includes(REPLACEMENT) || statOf(path)) return false;
  const parent = dirname(path);
  if (!statOf(parent)) return hasNonUtf8Name(parent);
  return nonUtf8FoldersIn(parent).some((name) => name.toString() === basename(path));
}

/** The names, as bytes, of the folders in `folder` that no string can name. */
export function nonUtf8FoldersIn(folder: string): Buffer[] {
  const names = ifReadable(() => readdirSync(folder, 'buffer')) ?? [];
  return names.filter(
    (name) => !isUtf8(name) && ifReadable(() => statSync(bytePath(folder, name)))?.isDirectory(),
  );
}

export function bytePath(folder: string, name: Buffer): Buffer {
  return Buffer.concat([Buffer.from(folder + sep), name]);
}

/** Absence is an answer; any other failure is thrown. */
export function unlessMissing<T>(path: string, read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'ENOTDIR') throw error;
    if (hasNonUtf8Name(path)) throw new Error(NON_UTF8_NAME, { cause: error });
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
export function whyUnreadable(path: string): string | null {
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
export function changeToken(stats: Stats | null): string {
  if (!stats) return '-';
  const stamp = `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
  return Math.abs(Date.now() - stats.ctimeMs) < CLOCK_TICK_MS
    ? `${stamp}?${performance.now()}`
    : stamp;
}

export function changeTokenOfPaths(paths: readonly string[]): string {
  return paths.map((path) => changeToken(statOf(path))).join();
}

export function listEntries(directory: string): Dirent[] | null {
  return unlessMissing(directory, () => readdirSync(directory, { withFileTypes: true }));
}
