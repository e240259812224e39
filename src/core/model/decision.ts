/** What the policy for unattended revivals decides about one agent. `docs/keep-alive.md` is the manual. */

/** What only a harness knows against reviving one of its agents unattended. */
export type Caution =
  /** Its work has since gone on in another session, as after a fork. */
  | 'superseded'
  /** It is open in a program that will resume it. */
  | 'resumes-itself'
  /** If its driver is gone, a person may have ended it on purpose. */
  | 'maybe-closed'
  /** It may have been started with restrictions that a revival would lose. */
  | 'flags-unseen';

/** Why no message can be sent without a person. */
export type Obstacle = 'needs-confirmation' | 'no-program' | 'untrusted';

export type SkipReason =
  | Caution
  | Obstacle
  | 'uncertain'
  | 'waiting'
  | 'dismissed'
  | 'hidden'
  | 'stopped'
  | 'needs-mending'
  | 'no-reset-time'
  | 'stopped-child'
  | 'root-spared'
  | 'too-old'
  | 'maybe-stopped'
  | 'distant-reset'
  | 'tool-running'
  | 'root-at-work'
  | 'unchecked'
  | 'cancelled'
  | 'paused'
  | 'daily-cap'
  | 'no-ledger';

export type WaitReason =
  | 'checking'
  | 'first-try'
  | 'retry'
  | 'reset'
  | 'tool-running'
  | 'root-at-work'
  | 'provider'
  | 'slot';

export type GiveUpReason =
  | 'hourly-limit'
  | 'daily-limit'
  | 'same-call'
  | 'long-outage'
  /** Its root got the message, and did not resume it. */
  | 'left-by-root'
  /** It may have a message already, or one would not help. */
  | 'withheld';

export interface GaveUp {
  kind: 'gave-up';
  reason: GiveUpReason;
  tries: number;
  /** Differs each time that the policy gives up, so that each is told once. */
  id: string;
}

export type Decision =
  /** A revival is due, or under way. */
  | { kind: 'send' }
  /** `until` is in epoch milliseconds, and null where the wait ends on an event. */
  | { kind: 'wait'; reason: WaitReason; until: number | null }
  | { kind: 'skip'; reason: SkipReason }
  | GaveUp;

/** Whether the agent will be revived with no help from the person. */
export function isHandled(decision: Decision | undefined): boolean {
  return decision?.kind === 'send' || decision?.kind === 'wait';
}
