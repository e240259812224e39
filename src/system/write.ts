/** Changes to Foundling's own folders. */

import { mkdirSync, renameSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorCode } from './errors';
import { statOf } from './files';

const RETRY_MS = [10, 20, 50, 100, 200, 400];

/** Makes a folder that only this user can enter, and any that are missing above it. */
export function makePrivateFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
    // Node reports a read-only or full disk as ENOENT here. A plain `mkdir` gives the true cause.
    let first = path;
    while (first !== dirname(first) && !statOf(dirname(first))) first = dirname(first);
    mkdirSync(first, { mode: 0o700 });
    mkdirSync(path, { recursive: true, mode: 0o700 });
  }
}

/** Renames a file over another. Windows refuses that while a reader or a virus scanner has either open. */
export function replaceFile(from: string, to: string): void {
  for (const pause of process.platform === 'win32' ? RETRY_MS : []) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      if (!['EPERM', 'EACCES', 'EBUSY'].includes(String(errorCode(error)))) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
  renameSync(from, to);
}
