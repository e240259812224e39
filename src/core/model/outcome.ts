/** What came of trying to reach an agent, as a reason that a program can read. */

import type { Redirect } from './harness';
import type { Failure, LeftoverProcess } from './vocabulary';

/** How long an attempt is followed before the person is told how it stands. */
export const PROOF_TIMEOUT_MS = 60_000;

export type OutcomeKind =
  | 'revived'
  /** The harness has the message, and nothing has gone wrong so far. */
  | 'sent'
  /** Not sent, as there was no need. */
  | 'needless'
  /** Not sent, though the person may insist. */
  | 'withheld'
  | 'failed'
  /** It may yet take effect. Sending again could say it twice. */
  | 'unconfirmed';

/** What became of the message. `none` also where a driver was started without one. */
export type Delivery = 'none' | 'unknown' | 'queued' | 'delivered';

/** Why a driver was started without a message. */
export type Resumed = 'as-asked' | 'has-message' | 'may-have-message';

export const KIND_OF_REASON = {
  answered: 'revived',
  replied: 'revived',
  sent: 'sent',
  resumed: 'sent',
  'no-answer-yet': 'sent',
  recovered: 'needless',
  'has-driver': 'needless',
  'owed-nothing': 'needless',
  'stopped-meanwhile': 'needless',
  'being-revived': 'needless',
  'sent-by-another': 'needless',
  'would-not-help': 'withheld',
  'needs-message': 'withheld',
  'still-queued': 'withheld',
  'may-have-been-sent': 'withheld',
  'bad-message': 'failed',
  'cannot-resume': 'failed',
  'no-program': 'failed',
  'no-journal': 'failed',
  'not-accepted': 'failed',
  'tool-running': 'failed',
  cancelled: 'failed',
  'provider-failing': 'failed',
  'model-failed': 'failed',
  'driver-ended': 'failed',
  'still-held': 'failed',
  'no-driver': 'unconfirmed',
  unproven: 'unconfirmed',
  disappeared: 'unconfirmed',
  interrupted: 'unconfirmed',
} as const satisfies Record<string, OutcomeKind>;

/** `docs/json.md` defines each. */
export type Reason = keyof typeof KIND_OF_REASON;

export interface OutcomeFacts extends Redirect {
  reason: Reason;
  delivery: Delivery;
  /** Sentences that say more, such as the provider's or the engine's own words. */
  detail?: string;
  /** For `model-failed`. */
  failure?: Failure | 'refused';
  resumed?: Resumed;
}

export interface Outcome extends OutcomeFacts {
  kind: OutcomeKind;
  sentence: string;
}

/** The harness is known to have the message, so no box should keep the text. */
export function wasTaken({ delivery, resumed }: Partial<OutcomeFacts>): boolean {
  return resumed === 'has-message' || delivery === 'queued' || delivery === 'delivered';
}

/** The agent no longer needs reviving, whoever saw to it. */
export function isMended({ kind, reason }: Outcome): boolean {
  return kind === 'revived' || reason === 'recovered' || reason === 'has-driver';
}

/**
 * What became of a leftover process. It exited on SIGTERM, or on SIGKILL, or before either. Or it
 * still runs: it outlasted both, or may not be signalled, or turned out to have an owner.
 */
export type Fate = 'ended' | 'killed' | 'gone' | 'survived' | 'forbidden' | 'spared';

/** What came of ending a leftover tool. */
export interface ToolEnding {
  fates: (LeftoverProcess & { fate: Fate })[];
  /** The tool's processes that began after the confirmation, and so were not signalled. */
  newcomers: LeftoverProcess[];
}

/** Whether nothing of the tool is left. */
export function isCleared({ fates, newcomers }: ToolEnding): boolean {
  const hasExited = (fate: Fate): boolean => ['ended', 'killed', 'gone'].includes(fate);
  return newcomers.length === 0 && fates.every(({ fate }) => hasExited(fate));
}
