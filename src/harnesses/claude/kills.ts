/** Remembers which sessions had their process killed. Only a killed one leaves its registry entry behind. */

import { join } from 'node:path';
import { errorMessage } from '../../system/errors';
import { warnOnce } from '../../system/log';
import type { Machine } from '../../system/machine';
import { stateDirectory } from '../../system/paths';
import { Store } from '../../system/store';
import type { Registry } from './registry';

/** Kills are kept apart from the entries that show them, since a later Claude Code may sweep those. */
export class Kills {
  private readonly store: Store;
  /** By session id, when its newest killed process had started. */
  private readonly seen = new Map<string, number>();

  constructor(
    private readonly home: string,
    private readonly machine: Machine,
    private readonly hasLog: (id: string) => boolean,
  ) {
    this.store = new Store(join(stateDirectory(machine.env), 'claude-kills.json'));
  }

  /** Notes the stale entries. Only those of sessions in `heldBefore` are stored, so a single look writes nothing. */
  async note(registry: Registry, heldBefore: Registry['holds']): Promise<void> {
    const witnessed = new Map<string, string>();
    const stale = registry.staleEntries();
    const shown = new Set(stale.map(({ id }) => id));
    for (const id of this.seen.keys()) if (!shown.has(id) && !this.hasLog(id)) this.seen.delete(id);
    for (const { id, startedAt } of stale) {
      if (startedAt <= (this.seen.get(id) ?? -1)) continue;
      this.seen.set(id, startedAt);
      if (heldBefore.has(id)) witnessed.set(this.keyOf(id), String(startedAt));
    }
    if (witnessed.size === 0) return;
    try {
      await this.store.update((entries) => witnessed.forEach((at, key) => entries.set(key, at)));
    } catch (error) {
      warnOnce(this.machine.log, `Killed sessions cannot be remembered: ${errorMessage(error)}`);
    }
  }

  /** Returns when a session's newest killed process had started, or null if none is known. Throws if the store cannot be read. */
  lastStartOf(id: string): number | null {
    const stored = Number(this.store.read().get(this.keyOf(id)));
    const starts = [stored, this.seen.get(id) ?? NaN].filter(Number.isFinite);
    return starts.length > 0 ? Math.max(...starts) : null;
  }

  private keyOf(id: string): string {
    return `${this.home}#${id}`;
  }
}
