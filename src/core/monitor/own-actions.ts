/** What the monitor must know of Foundling's own actions, so as not to mistake them for another's. */

import type { Delivery } from '../model/outcome';

export interface OwnActions {
  /** The newest attempt to revive the agent. Null if there is none, or if it cannot be read. */
  lastAttempt(key: string): OwnAttempt | null;
  ownStop(key: string): OwnStop | null;
}

export interface OwnAttempt {
  at: number;
  /** A window or command of ours is the driver, and its turn has not been seen to end. */
  attached: boolean;
  /** The `newestRun` that it started. */
  run?: string | null;
  /** What became of its message. Missing if the attempt was cut short. */
  delivery?: Delivery;
}

/** The newest stop that a person asked of us. */
export interface OwnStop {
  at: number;
  /** Null while it is under way, or if we were cut short. */
  endedAt: number | null;
  /** The agent's run, and how many messages it had waiting, at that moment. */
  run: string | null;
  queued: number;
}
