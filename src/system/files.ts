/** What is on disk: listings, metadata, and why a path cannot be reached. `read.ts` reads contents. */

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

/** Node puts this in a file name for bytes that are not UTF-8, and the name then matches no file. */
const REPLACEMENT = '\ufffd';

export const NON_UTF8_NAME = 'a folder name in its path is not valid UTF-8; rename that folder';

/** Whether `path` cannot be reached only because a folder on the way has a name that is not UTF-8. */
export function hasNonUtf8Name(path: string): boolean {
  if (!path.includes(REPLACEMENT) || statOf(path)) return false;
  const parent = dirname(path);
  if (!statOf(parent)) return hasNonUtf8Name(parent);
  return nonUtf8FoldersIn(parent).some((name) => name.toString() === basename(path));
}

/** The names, as bytes, of the folders in `folder` whose names are not UTF-8. */
export function nonUtf8FoldersIn(folder: string): Buffer[] {
  const names = ifReadable(() => readdirSync(folder, 'buffer')) ?? [];
  return names.filter(
    (name) => !isUtf8(name) && ifReadable(() => statSync(bytePath(folder, name)))?.isDirectory(),
  );
}

export function bytePath(folder: string, name: Buffer): Buffer {
  return Buffer.concat([Buffer.from(folder + sep), name]);
}

/** The result of `read`, or null if `path` does not exist. Any other error is thrown. */
export function unlessMissing<T>(path: string, read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'ENOTDIR') throw error;
    if (hasNonUtf8Name(path)) throw new Error(NON_UTF8_NAME, { cause: error });
    return null;
  }
}

/** Null if there is no such folder. Throws if it cannot be listed. */
export function listNames(directory: string): string[] | null {
  return unlessMissing(directory, () => readdirSync(directory));
}

/** Like `listNames`, with the type of each entry. */
export function listEntries(directory: string): Dirent[] | null {
  return unlessMissing(directory, () => readdirSync(directory, { withFileTypes: true }));
}

/** The paths of the entries of `folder`, or none if it cannot be listed. */
export function pathsIn(folder: string): string[] {
  return (ifReadable(() => listNames(folder)) ?? []).map((name) => join(folder, name));
}

/** Like `pathsIn`, without regular files. Links are kept, since they may lead to folders. */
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

/** Why the folder at `path` cannot be entered. Null if it can, or if a file or nothing is there. */
export function whyUnreadable(path: string): string | null {
  try {
    if (statOf(path)?.isDirectory() !== false) requireReadable(path);
    return null;
  } catch (error) {
    return errorMessage(error);
  }
}

/** Whether `path` is a link whose target is gone, as after an unmount. */
export function isDangling(path: string): boolean {
  const link = ifReadable(() => lstatSync(path, { throwIfNoEntry: false }));
  return link?.isSymbolicLink() === true && !statOf(path);
}

/** The metadata of `path`, following links. Null if it is missing or cannot be reached. */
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

/** `path` with its links resolved, or unchanged if it cannot be reached. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

/** The result of `read`, or null if it throws. For what is optional, where unreadable counts as absent. */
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
  const token = `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
  return Math.abs(Date.now() - stats.ctimeMs) < CLOCK_TICK_MS
    ? `${token}?${performance.now()}`
    : token;
}

/** One `changeToken` for several paths, any of which may be missing. */
export function changeTokenOfPaths(paths: readonly string[]): string {
  return paths.map((path) => changeToken(statOf(path))).join();
}

/** Whether `path` is a socket that this user owns. Another user's could belong to any program. */
export function isOwnSocket(path: string): boolean {
  const stats = statOf(path);
  return stats !== null && stats.isSocket() && stats.uid === process.getuid?.();
}
