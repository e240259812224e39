import type { Agent } from '../model/vocabulary';
import type { FleetMirror } from '../monitor/mirror';
import { hasRecovered } from './incidents';

/** Notices when a driver comes to an agent that had an alarm. Its next alarm is then a new one. */
export class Recoveries {
  /** The keys of the agents that have had an alarm, and no driver since. */
  private readonly awaited = new Set<string>();
  private readonly subscription: { dispose(): void };

  constructor(mirror: FleetMirror, onRecovery: (agents: readonly Agent[]) => void) {
    this.subscription = mirror.onChange(() => {
      if (mirror.receiving) return;
      this.await(mirror.alarming.keys());
      const agents = [...mirror.driven.values()].filter(
        (agent) => hasRecovered(agent) && this.awaited.delete(agent.key),
      );
      if (agents.length > 0) onRecovery(agents);
    });
  }

  /** Adds agents whose alarms the mirror does not list, such as dismissed ones. */
  await(keys: Iterable<string>): void {
    for (const key of keys) this.awaited.add(key);
  }

  dispose(): void {
    this.subscription.dispose();
  }
}
