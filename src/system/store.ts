import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { tryClaim } from './claim';
import { pollUntil, systemClock } from './clock';
import { errorMessage } from './errors';
import { asObject, isObject, parseJson, parseObject } from './json';
import { readText } from './read';

const FORMAT_VERSION = 1;
/** The oldest go first, so that agents long since deleted do not pile up for ever. */
const ENTRY_LIMIT = 20_000;
const TURN_TIMEOUT_MS = 5000;

/** Strings by key, in one JSON file that several windows share. */
export class Store {
  constructor(readonly path: string) {}

  /** Throws rather than mistake a damaged file, or a later release's, for an empty one. */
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

  /** `change` sees every other window's changes, and none is made meanwhile. */
  async update<T>(change: (entries: Map<string, string>) => T): Promise<T> {
    const folder = dirname(this.path);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const claim = await pollUntil(systemClock, TURN_TIMEOUT_MS, () => tryClaim(folder, this.path));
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
      renameSync(`${this.path}.tmp`, this.path);
      return result;
    } finally {
      claim.release();
    }
  }

  /** A later release's file is never touched; a damaged one is kept under another name. */
  private readOrSetAside(): Map<string, string> {
    try {
      return this.read();
    } catch (error) {
      const { version = FORMAT_VERSION } = parseObject(readText(this.path)?.text ?? '');
      if (version !== FORMAT_VERSION) throw error;
      renameSync(this.path, `${this.path}.damaged-${Date.now()}`);
      return new Map();
    }
  }
}
