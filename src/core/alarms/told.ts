import { Store } from '../../system/store';
import type { Agent } from '../model/vocabulary';
import { noticeOf, isSameAlarm } from './incidents';

/** The alarms that one destination has been told of. Every process that tells it shares the file. */
export class ToldAlarms {
  private readonly store: Store;

  constructor(path: string) {
    this.store = new Store(path);
  }

  /** Returns the agents whose alarm nobody has told yet, and records that the caller now will. */
  claim(agents: readonly Agent[]): Promise<Agent[]> {
    return this.store.update((told) => {
      const untold = agents.filter((agent) => isUntold(agent, told.get(agent.key)));
      for (const agent of untold) told.set(agent.key, noticeOf(agent));
      return untold;
    });
  }

  /**
   * Returns true to the first caller that asks about a source, which is then to sum up its past.
   * That caller gets `alarms` in the same step, so that no other can tell them meanwhile.
   */
  claimSource(location: string, alarms: readonly Agent[]): Promise<boolean> {
    return this.store.update((told) => {
      const isFirst = !told.delete(location);
      if (isFirst) for (const agent of alarms) told.set(agent.key, noticeOf(agent));
      // Setting it anew keeps it among the newest entries, which the store never drops.
      told.set(location, 'seen');
      return isFirst;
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
}

function isUntold(agent: Agent, stored: string | undefined): boolean {
  if (agent.wait?.kind === 'approval' && stored === askedMarkOf(agent)) return false;
  return !isSameAlarm(stored, noticeOf(agent));
}

/** What is stored in place of an incident. It covers every permission request of the driver's run. */
function askedMarkOf({ newestRun }: Agent): string {
  return `asked\n${newestRun ?? ''}`;
}
