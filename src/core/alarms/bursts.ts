import type { Agent } from '../model/vocabulary';
import { noticeOf } from './incidents';

/** How long a burst waits for another alarm. Drivers killed together alarm up to a grace apart. */
export const QUIET_MS = 3000;
/** A steady stream of alarms is still told this often. */
const LONGEST_MS = 12_000;

export interface Burst {
  startedAt: number;
  /** When to tell it, unless another alarm comes first. */
  dueAt: number;
  /** It holds the alarms that stood when the monitor started, so it is told as a summary. */
  atStartUp: boolean;
}

/** Groups alarms that rise close together, so that they are told as one. Times are elapsed times. */
export class BurstDetector {
  private incidents = new Map<string, string>();
  private burst: Burst | null = null;
  private readyAt: number | null = null;

  /**
   * Takes all current alarms, and returns the burst if it has begun or its due time has changed.
   * `ready` says that every source has been read once; the first burst waits for that.
   */
  update(alarms: readonly Agent[], ready: boolean, now: number): Burst | null {
    const becameReady = ready && this.readyAt === null;
    if (becameReady) this.readyAt = now;
    const before = this.incidents;
    this.incidents = new Map(alarms.map((agent) => [agent.key, noticeOf(agent)]));
    const hasNew = [...this.incidents].some(([key, incident]) => before.get(key) !== incident);
    if (!hasNew && !(becameReady && this.burst)) return null;
    const startedAt = this.burst?.startedAt ?? now;
    this.burst = {
      startedAt,
      dueAt: Math.min(this.readyAt === null ? Infinity : now + QUIET_MS, startedAt + LONGEST_MS),
      atStartUp: this.readyAt === null || startedAt - this.readyAt < QUIET_MS,
    };
    return this.burst;
  }

  get isUnderWay(): boolean {
    return this.burst !== null;
  }

  /** Ends the burst, so that the next alarm starts another. */
  end(): void {
    this.burst = null;
  }
}
