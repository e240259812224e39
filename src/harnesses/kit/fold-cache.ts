/** Spares a start-up from reading old logs again, where their ends alone cannot be read. */

import { createHash, randomUUID } from 'node:crypto';
import { readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { fileNameFor } from '../../system/claim';
import { errorMessage } from '../../system/errors';
import { pathsIn, statOf, unlessMissing } from '../../system/files';
import { isObject } from '../../system/json';
import type { Log } from '../../system/log';
import type { Machine } from '../../system/machine';
import { homeOf, variable } from '../../system/paths';
import { makePrivateFolder } from '../../system/write';
import { keepsLastWords } from './last-words';

const CHECKSUM_BYTES = 32;
/** A file that no start-up has used for this long is of a source or a build that is gone. */
const UNUSED_MS = 14 * 24 * 60 * 60_000;
/** The build puts a hash of its sources here. Code that was not built trusts only its own process. */
const BUILD = process.env.FOUNDLING_BUILD ?? randomUUID();

/** By the log's path: its change token, and the serialised state of its reader. */
type Entries = Map<string, { token: string; state: Buffer }>;

/**
 * Keeps what was read from each old log of one source, in one file that is safe to delete. An entry
 * is used only for a log that has not changed at all, and only by the build that wrote it.
 */
export class FoldCache {
  private readonly path: string;
  private readonly log: Log;
  private stored: Entries | undefined;
  /** The entries that this start-up has used or added. It is null once they are saved. */
  private kept: Entries | null = new Map();
  private hasNewEntries = false;

  constructor({ env, log }: Machine, source: string) {
    const base = variable(env, 'XDG_CACHE_HOME') ?? join(homeOf(env), '.cache');
    // Readers may differ in build, runtime or what they keep, and must not undo each other's work.
    const name = fileNameFor([BUILD, process.versions.v8, keepsLastWords(), source].join());
    this.path = join(base, 'foundling', 'folds', name);
    this.log = log;
  }

  /** Returns the state that was kept for a log, with its objects as plain ones, or else undefined. */
  get(path: string, token: string): unknown {
    if (!this.kept) return undefined;
    const entry = (this.stored ??= this.load()).get(path);
    if (entry?.token !== token) return undefined;
    this.kept.set(path, entry);
    return deserialize(entry.state);
  }

  set(path: string, token: string, state: object): void {
    this.kept?.set(path, { token, state: serialize(state) });
    this.hasNewEntries = true;
  }

  /**
   * Writes the entries of this start-up, which drops those of logs that have changed or gone, and
   * removes unused files. It does nothing after that.
   */
  save(): void {
    const { kept, stored } = this;
    this.kept = null;
    this.stored = undefined;
    if (!kept) return;
    try {
      if (kept.size === 0) rmSync(this.path, { force: true });
      else if (this.hasNewEntries || kept.size !== stored?.size) this.write(kept);
      else utimesSync(this.path, new Date(), new Date());
      for (const path of pathsIn(dirname(this.path)))
        if (Date.now() - (statOf(path)?.mtimeMs ?? Infinity) > UNUSED_MS)
          rmSync(path, { force: true });
    } catch (error) {
      this.log.warn(`The cache ${this.path} cannot be written: ${errorMessage(error)}.`);
    }
  }

  private write(kept: Entries): void {
    const entries = serialize(kept);
    const draft = `${this.path}.${process.pid}`;
    makePrivateFolder(dirname(this.path));
    writeFileSync(draft, Buffer.concat([checksumOf(entries), entries]), { mode: 0o600 });
    renameSync(draft, this.path);
  }

  private load(): Entries {
    try {
      const bytes = unlessMissing(this.path, () => readFileSync(this.path));
      if (!bytes) return new Map();
      const entries = bytes.subarray(CHECKSUM_BYTES);
      if (checksumOf(entries).equals(bytes.subarray(0, CHECKSUM_BYTES)))
        return deserialize(entries) as Entries;
      throw new Error('it is corrupt');
    } catch (error) {
      this.log.warn(`Passed over the cache ${this.path}: ${errorMessage(error)}.`);
      return new Map();
    }
  }
}

/** Gives a new object the fields of a cached one. The helper objects that it was made with keep their classes. */
export function restoreInto(target: object, saved: object): void {
  for (const [key, value] of Object.entries(saved) as [string, unknown][]) {
    const current: unknown = Reflect.get(target, key);
    const isHelper =
      isObject(current) && ![Object, Map, Set].includes(current.constructor as never);
    if (isHelper && isObject(value)) restoreInto(current, value);
    else Reflect.set(target, key, value);
  }
}

function checksumOf(entries: Buffer): Buffer {
  return createHash('sha256').update(entries).digest();
}
