/** The flags that restrict a run. A resume forgets them, so those that were seen are kept and repeated. */

import { join, resolve } from 'node:path';
import { errorMessage } from '../../system/errors';
import { ifReadable } from '../../system/files';
import { asArray, asCount, asString, parseObject } from '../../system/json';
import { warnOnce } from '../../system/log';
import type { Machine } from '../../system/machine';
import { stateDirectory } from '../../system/paths';
import { Store } from '../../system/store';
import type { Hold, Holder } from './registry';

/** The oldest release that is known to leave its arguments as they were. */
const KEEPS_ARGUMENTS_FROM = '2.1.358';

/** How many values each takes. */
const RESTRICTING = new Map([
  ['--disallowedTools', Infinity],
  ['--disallowed-tools', Infinity],
  ['--tools', Infinity],
  ['--agent', 1],
  ['--agents', 1],
  ['--settings', 1],
  ['--setting-sources', 1],
  ['--max-turns', 1],
  ['--max-budget-usd', 1],
  ['--restricted', 0],
  ['--safe-mode', 0],
  ['--disable-slash-commands', 0],
  ['--strict-mcp-config', 0],
]);

/**
 * Picks the restricting flags out of arguments that were given in `cwd`. Each value comes as its own
 * `--name=value`, so that none can be taken for a flag or a prompt.
 */
export function restrictingFlags(args: readonly string[], cwd: string): string[] {
  const flags: string[] = [];
  for (let at = 0; at < args.length && args[at] !== '--'; at++) {
    const { name, value } = partsOfFlag(args[at] ?? '');
    const count = RESTRICTING.get(name);
    if (count === 0) flags.push(name);
    if (!count) continue;
    const values = [value ?? args[++at]];
    while (value === undefined && count > 1 && !/^-./.test(args[at + 1] ?? '--'))
      values.push(args[++at]);
    for (const one of values.filter((each) => each !== undefined)) {
      const isPath = name === '--settings' && !one.trimStart().startsWith('{');
      flags.push(`${name}=${isPath ? resolve(cwd, one) : one}`);
    }
  }
  return flags;
}

export function partsOfFlag(word: string): { name: string; value: string | undefined } {
  const [, name = '', value] = /^([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
  return { name, value };
}

/** The flags of a session's newest driver whose arguments could be read. */
interface SeenFlags {
  flags: string[];
  /** When that driver started. */
  startedAt: number;
  /** When the newest driver that was seen at all started. */
  newestStart: number;
}

/** A driver that was seen running. Its flags are null if they cannot be told. */
interface Sighting {
  id: string;
  startedAt: number;
  flags: string[] | null;
}

/** Keeps the flags of each session's newest driver. Inline settings can hold secrets, so none is logged. */
export class LaunchFlags {
  private readonly store: Store;
  /** The sessions and processes that have been looked at, and still run. */
  private seen = new Set<string>();

  constructor(
    private readonly home: string,
    private readonly machine: Machine,
  ) {
    this.store = new Store(join(stateDirectory(machine.env), 'claude-launch-flags.json'));
  }

  /** Records the flags of the holders that are new. A background job keeps its own. */
  async note(holds: ReadonlyMap<string, Hold>): Promise<void> {
    const earlier = this.seen;
    this.seen = new Set();
    const found: Sighting[] = [];
    for (const [id, { holders }] of holds) {
      for (const holder of holders) {
        const { pid, startedAt, mode } = holder;
        const key = [id, pid, startedAt].join();
        this.seen.add(key);
        if (earlier.has(key) || mode === 'background') continue;
        const flags = await this.flagsOf(holder);
        if (flags || ifReadable(() => this.recall(id))) found.push({ id, startedAt, flags });
      }
    }
    if (found.length === 0) return;
    try {
      await this.store.update((entries) => {
        for (const sighting of found) {
          const key = this.keyOf(sighting.id);
          entries.set(key, recordAfter(sighting, entries.get(key)));
        }
      });
    } catch (error) {
      warnOnce(this.machine.log, `Launch flags cannot be remembered: ${errorMessage(error)}`);
    }
  }

  /** Throws if the store cannot be read. */
  recall(id: string): SeenFlags | null {
    const record = this.store.read().get(this.keyOf(id));
    if (record === undefined) return null;
    const { flags, startedAt, newestStart } = parseObject(record);
    const words = asArray(flags).flatMap((word) => asString(word) ?? []);
    const start = asCount(startedAt) ?? 0;
    return {
      flags: restrictingFlags(words, '/'),
      startedAt: start,
      newestStart: Math.max(start, asCount(newestStart) ?? 0),
    };
  }

  /** Null if they cannot be told. */
  private async flagsOf({ pid, cwd, version }: Holder): Promise<string[] | null> {
    const { processes } = this.machine;
    if (cwd === null) return null;
    await processes.refresh([pid]);
    const argv = processes.argvOf(pid);
    if (!argv || wasOverwritten(argv)) return null;
    if (!processes.isExact && !isPlainlyUnrestricted(argv, version)) return null;
    return restrictingFlags(argv.slice(1), cwd);
  }

  private keyOf(id: string): string {
    return `${this.home}#${id}`;
  }
}

/** A driver whose flags are unknown leaves the earlier ones, and shows that they are out of date. */
function recordAfter({ startedAt, flags }: Sighting, earlier = '{}'): string {
  return JSON.stringify(
    flags ? { startedAt, flags } : { ...parseObject(earlier), newestStart: startedAt },
  );
}

/**
 * Where arguments are split at spaces, a flag's values cannot be told from a prompt, nor a bare
 * `claude` from one that overwrote them. Only the absence of every restricting flag is certain.
 */
function isPlainlyUnrestricted(words: readonly string[], version: string | null): boolean {
  return (
    (version ?? '0').localeCompare(KEEPS_ARGUMENTS_FROM, 'en', { numeric: true }) >= 0 &&
    !words.some((word) => RESTRICTING.has(partsOfFlag(word).name))
  );
}

/** Old releases write their name over their arguments, which leaves a run of empty ones. */
function wasOverwritten(argv: readonly string[]): boolean {
  return argv.length !== 1 && argv.slice(1).every((word) => word === '');
}
