/** What a watcher has to say. `docs/json.md` defines each event and its reasons. */

import type { Agent } from './vocabulary';

export interface FleetEvent {
  event:
    | 'ready'
    | 'alarm'
    | 'cleared'
    | 'quiet'
    | 'scheduled'
    | 'revived'
    | 'revive-failed'
    | 'gave-up'
    | 'blind';
  /** In epoch milliseconds. */
  time: number;
  agent?: Agent;
  source?: string;
  /** For programs. */
  reason?: string;
  /** For people. It calls the agent "it". */
  sentence: string;
}

/** Something that keeps alarms from being seen, or Keep Alive from acting on them. */
export interface BlindSpot {
  /** The location of a source, or else the same as `reason`. */
  place: string;
  reason: 'unreadable' | 'gap' | 'monitor' | 'keep-alive';
  sentence: string;
}
