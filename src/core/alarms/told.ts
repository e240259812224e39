import { ifReadable } from '../../system/files';
import { Store } from '../../system/store';
import type { Deed } from '../model/keep-alive';
import { DAY_MS } from '../model/settings';
import type { Agent } from '../model/vocabulary';
import { noticeOf, isSameAlarm } from './incidents';

/** Longer than a deed stays in Keep Alive's state. */
const DEED_KEPT_MS = 7 * DAY_MS;

type Entries = Map<string, string>;
type Tell<Item> = (untold: [Item, ...Item[]]) => void;

/**
 * What one destination has been told of. Every process that tells it shares the file.
 *
 * A claim gives the caller what nobody has told yet, and records it. Its `tell` is called before the
 * record is written, and even if that fails, since it is better to tell twice than never.
 */
export class ToldAlarms {
  private readonly store: Store;

  constructor(path: string) {
    this.store = new Store(path);
  }

  /** The key of every agent that has been told of is among these. A claim reports an unreadable file. */
  keys(): Iterable<string> {
    return ifReadable(() => this.store.read().keys()) ?? [];
  }

  claim(agents: readonly Agent[], tell?: Tell<Agent>): Promise<Agent[]> {
    return this.claimEach(agents, tell, (agent, told) => {
      const isNew = isUntold(agent, told.get(agent.key));
      if (isNew) told.set(agent.key, noticeOf(agent));
      return isNew;
    });
  }

  /** An agent that writes, and then goes quiet again, can be claimed again. */
  claimQuiet(agents: readonly Agent[], tell?: Tell<Agent>): Promise<Agent[]> {
    return this.claimEach(agents, tell, ({ key, changedAt }, told) =>
      replace(told, `quiet\n${key}`, String(changedAt)),
    );
  }

  claimDeeds(deeds: readonly Deed[], tell: Tell<Deed>): Promise<Deed[]> {
    return this.claimEach(deeds, tell, ({ id, endedAt }, told) => {
      const isNew = !told.has(`deed\n${id}`);
      told.set(`deed\n${id}`, String(endedAt));
      return isNew;
    });
  }

  /** Claims each place whose blindness has begun or ended since it was last told of. */
  claimSight<Sight extends { place: string; isBlind: boolean }>(
    sights: readonly Sight[],
    tell: Tell<Sight>,
  ): Promise<Sight[]> {
    const record = ({ place, isBlind }: Sight, told: Entries): boolean =>
      isBlind ? replace(told, `blind\n${place}`, 'told') : told.delete(`blind\n${place}`);
    const blind = sights.filter(({ isBlind }) => isBlind);
    return this.claimEach(sights, tell, record, blind);
  }

  /**
   * Calls `tell` for the first caller that asks about a source, which is then to sum up its past.
   * That caller gets `alarms` in the same step, so that no other can tell them meanwhile.
   */
  claimSource(location: string, alarms: readonly Agent[], tell: () => void): Promise<void> {
    return this.store.update((told) => {
      const isFirst = !told.delete(location);
      if (isFirst) for (const agent of alarms) told.set(agent.key, noticeOf(agent));
      // Setting it anew keeps it among the newest entries, which the store never drops.
      told.set(location, 'seen');
      if (isFirst) tell();
    });
  }

  /** Records that this process puts the agent's permission requests to the person itself. */
  async markAsked(agent: Agent): Promise<void> {
    await this.store.update((told) => told.set(agent.key, askedMarkOf(agent)));
  }

  /** Forgets the agents' alarms, so that the next one is told even if it looks the same. */
  forget(agents: readonly Agent[]): Promise<void> {
    return this.store.update((told) => {
      for (const agent of agents)
        if (told.get(agent.key) !== askedMarkOf(agent)) told.delete(agent.key);
    });
  }

  /** `record` notes one item, and returns whether it was new. `ifUnknown` is told if the file cannot say. */
  private async claimEach<Item>(
    items: readonly Item[],
    tell: Tell<Item> | undefined,
    record: (item: Item, told: Entries) => boolean,
    ifUnknown = items,
  ): Promise<Item[]> {
    if (items.length === 0) return [];
    const tellOnce = ([first, ...rest]: readonly Item[]): void => {
      if (first) tell?.([first, ...rest]);
      tell = undefined;
    };
    try {
      return await this.store.update((told) => {
        const untold = items.filter((item) => record(item, told));
        dropOldDeeds(told);
        tellOnce(untold);
        return untold;
      });
    } finally {
      tellOnce(ifUnknown);
    }
  }
}

/** Sets an entry, and returns whether that changed it. */
function replace(told: Entries, key: string, value: string): boolean {
  const changes = told.get(key) !== value;
  told.set(key, value);
  return changes;
}

function dropOldDeeds(told: Entries): void {
  for (const [key, endedAt] of told)
    if (key.startsWith('deed\n') && Date.now() - Number(endedAt) > DEED_KEPT_MS) told.delete(key);
}

function isUntold(agent: Agent, stored: string | undefined): boolean {
  if (agent.wait?.kind === 'approval' && stored === askedMarkOf(agent)) return false;
  return !isSameAlarm(stored, noticeOf(agent));
}

/** What is stored in place of an incident. It covers every permission request of the driver's run. */
function askedMarkOf({ newestRun }: Agent): string {
  return `asked\n${newestRun ?? ''}`;
}
