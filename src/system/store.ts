import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { tryClaim } from './claim';
import { pollUntil, systemClock } from './clock';
import { errorMessage } from './errors';
import { changeToken, statOf } from './files';
import { asObject, isObject, parseJson, parseObject } from './json';
import { readText } from './read';
import { makePrivateFolder, replaceFile } from './write';

const FORMAT_VERSION = 1;
/** Beyond this the oldest entries are dropped, so that those of deleted agents do not pile up. */
const ENTRY_LIMIT = 20_000;
const CLAIM_TIMEOUT_MS = 5000;
const WATCH_INTERVAL_MS = 1000;

/** Strings by key, in one JSON file that several windows share. */
export class Store {
  constructor(readonly path: string) {}

  /** A missing file reads as empty. A corrupt one, or a later release's, throws. */
  read(): Map<string, string> {
    try {
      const file = readText(this.path);
      if (!file) return new Map();
      const { version, entries } = asObject(parseJson(file.text));
      if (version !== FORMAT_VERSION)
        throw new Error(
          `its format is ${JSON.stringify(version)}, and this release reads ${FORMAT_VERSION}`,
        );
      if (!isObject(entries)) throw new Error('it has no entries');
      return new Map(
        Object.entries(entries).filter(
          (entry): entry is [string, string] => typeof entry[1] === 'string',
        ),
      );
    } catch (error) {
      throw new Error(`${this.path} cannot be read: ${errorMessage(error)}.`, { cause: error });
    }
  }

  /** Reads, changes and writes the entries while no other process can. */
  async update<T>(change: (entries: Map<string, string>) => T): Promise<T> {
    const folder = dirname(this.path);
    makePrivateFolder(folder);
    const claim = await pollUntil(systemClock, CLAIM_TIMEOUT_MS, () => tryClaim(folder, this.path));
    if (!claim) throw new Error(`Another window is keeping ${this.path} busy.`);
    try {
      const entries = this.readOrSetAside();
      const result = change(entries);
      const kept = Object.fromEntries([...entries].slice(-ENTRY_LIMIT));
      writeFileSync(
        `${this.path}.tmp`,
        JSON.stringify({ version: FORMAT_VERSION, entries: kept }),
        { mode: 0o600, flush: true },
      );
      replaceFile(`${this.path}.tmp`, this.path);
      return result;
    } finally {
      claim.release();
    }
  }

  /** Calls `listener` soon after any process has written the file. It need not exist yet. */
  onChange(listener: () => void): { dispose(): void } {
    let token = changeToken(statOf(this.path));
    // Not `watchFile`, which wakes two more threads each time and misses a write before its first look.
    const timer = setInterval(() => {
      const before = token;
      token = changeToken(statOf(this.path));
      if (token !== before) listener();
    }, WATCH_INTERVAL_MS).unref();
    return { dispose: () => clearInterval(timer) };
  }

  /** Reads the entries, and moves a corrupt file aside. A later release's file is never touched. */
  private readOrSetAside(): Map<string, string> {
    try {
      return this.read();
    } catch (error) {
      const { version = FORMAT_VERSION } = parseObject(readText(this.path)?.text ?? '');
      if (version !== FORMAT_VERSION) throw error;
      replaceFile(this.path, `${this.path}.damaged-${Date.now()}`);
      return new Map();
    }
  }
}
