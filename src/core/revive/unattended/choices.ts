import { join } from 'node:path';
import { stateDirectory, type Environment } from '../../../system/paths';
import { Store } from '../../../system/store';
import {
  DEFAULT_DAILY_CAP,
  coverOf,
  scopeKey,
  scopeOf,
  type AgentLookup,
  type Choices,
  type Scope,
} from '../../model/keep-alive';

const PAUSED = 'paused';
const DAILY_CAP = 'daily-cap';
export const LARGEST_DAILY_CAP = 5000;

/**
 * What the person has asked to be kept alive. It is in the state directory and not in settings, so
 * that every window and command shares it and no workspace can change it.
 */
export class StoredChoices {
  readonly store: Store;

  constructor(env: Environment) {
    this.store = new Store(join(stateDirectory(env), 'keep-alive.json'));
  }

  /** Throws if the file is corrupt, or was written by a later release. */
  read(): Choices {
    return choicesIn(this.store.read());
  }

  /**
   * Turning a scope off undoes its own choice. Where there was none, or a wider one would still
   * cover it, it is recorded as left out.
   */
  turn(
    scope: Scope,
    on: boolean,
    lookup: AgentLookup,
    watched: readonly string[] = [],
  ): Promise<void> {
    const key = scopeKey(scope);
    return this.store.update((entries) => {
      const wasOn = entries.get(key) === 'on';
      entries.delete(key);
      const isCovered = coverOf(scope, { ...choicesIn(entries), watched }, lookup) !== null;
      if (on || isCovered || !wasOn) entries.set(key, on ? 'on' : 'off');
    });
  }

  /** Deletes every choice within the sources that are gone. */
  async forget(isGone: (source: string) => boolean): Promise<void> {
    const keys = [...this.read().scopes.keys()].filter((key) => isGone(scopeOf(key).source));
    if (keys.length > 0)
      await this.store.update((entries) => keys.map((key) => entries.delete(key)));
  }

  async setPaused(paused: boolean): Promise<void> {
    await this.store.update((entries) => entries.set(PAUSED, String(paused)));
  }

  async setDailyCap(cap: number): Promise<void> {
    if (!isDailyCap(cap))
      throw new Error(`The daily cap must be a whole number from 1 to ${LARGEST_DAILY_CAP}.`);
    await this.store.update((entries) => entries.set(DAILY_CAP, String(cap)));
  }
}

export function isDailyCap(cap: number): boolean {
  return Number.isInteger(cap) && cap >= 1 && cap <= LARGEST_DAILY_CAP;
}

function choicesIn(entries: ReadonlyMap<string, string>): Choices {
  const scopes = [...entries].filter(([key]) => key.startsWith('['));
  const cap = Number(entries.get(DAILY_CAP));
  return {
    scopes: new Map(scopes.map(([key, value]) => [key, value === 'on'])),
    paused: entries.get(PAUSED) === 'true',
    dailyCap: isDailyCap(cap) ? cap : DEFAULT_DAILY_CAP,
  };
}
