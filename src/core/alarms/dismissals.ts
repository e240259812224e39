import { join } from 'node:path';
import { stateDirectory, type Environment } from '../../system/paths';
import { Store } from '../../system/store';
import type { Agent } from '../model/vocabulary';
import { fingerprintOf, isSameAlarm } from './incidents';

/** Joins the fingerprints of one agent that was dismissed differently in two editors. */
const SEPARATOR = '\0\0';

/** The fingerprint that each agent's alarm had when it was dismissed, by the agent's key. */
export type Dismissed = ReadonlyMap<string, string>;

/** Whether the agent has an alarm, and the person has dismissed that very one. */
export function isDismissed(agent: Agent, dismissed: Dismissed): boolean {
  const stored = dismissed.get(agent.key);
  if (stored === undefined || !(agent.attention || agent.dismissed)) return false;
  const present = fingerprintOf(agent);
  return [stored, ...stored.split(SEPARATOR)].some((one) => isSameAlarm(one, present));
}

/** The alarms that the person has dismissed, in the state directory, for every window and command. */
export class Dismissals {
  readonly store: Store;

  constructor(env: Environment) {
    this.store = new Store(join(stateDirectory(env), 'dismissals.json'));
  }

  /** Throws if the file is corrupt, or was written by a later release. */
  read(): Dismissed {
    return this.store.read();
  }

  add(agents: readonly Agent[]): Promise<void> {
    return this.store.update((entries) => {
      for (const agent of agents) entries.set(agent.key, fingerprintOf(agent));
    });
  }

  remove(agents: readonly Agent[]): Promise<void> {
    return this.store.update((entries) => {
      for (const { key } of agents) entries.delete(key);
    });
  }

  clear(): Promise<void> {
    return this.store.update((entries) => entries.clear());
  }

  /**
   * Copies in the dismissals that release 0.1.0 kept in an editor's own folder, and returns how many.
   * The old file stays, since a window of that release may still be open. A second file there lists
   * what has been copied, so that an alarm which is restored later is not dismissed again.
   */
  async migrateFrom(editorFolder: string): Promise<number> {
    const old = new Store(join(editorFolder, 'dismissals.json')).read();
    if (old.size === 0) return 0;
    const migrated = new Store(join(editorFolder, 'dismissals-migrated.json'));
    const done = migrated.read();
    const pending = [...old].filter(([key, fingerprint]) => done.get(key) !== fingerprint);
    if (pending.length === 0) return 0;
    await this.store.update((entries) => {
      for (const [key, fingerprint] of pending) {
        const others = entries.get(key)?.split(SEPARATOR) ?? [];
        entries.set(key, [...new Set([...others, fingerprint])].join(SEPARATOR));
      }
    });
    await migrated.update((entries) => {
      for (const [key, fingerprint] of pending) entries.set(key, fingerprint);
    });
    return pending.length;
  }
}
