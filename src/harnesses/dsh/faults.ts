/** What a session's record blames for its having stopped, and in which words. */

import type { Fault } from '../../core/model/vocabulary';
import { asCount, asString } from '../../system/json';
import { faultOfFailedCall } from '../kit/provider-errors/classify';
import type { SessionFold, TurnEnd } from './fold';

export const UNREADABLE_REMEDY =
  'A message will not help. If the format is newer, update Foundling. If the log is broken, dsh refuses it too.';

export const STALLED_GOAL: Fault = {
  cause: 'died',
  remedy: 'A message revives it, and must ask it to resume its goal.',
};

const BLOCKED: Fault = {
  cause: 'provider-error',
  failure: 'declined',
  remedy: "One of dsh's hooks rejected the step. Reword the message, or mend the hook.",
};

/** Returns the fault that the newest turn ended in. A death has none, and shows as a debt. */
export function faultOfTurn(fold: SessionFold): Fault | null {
  const { turnEnd } = fold;
  switch (turnEnd?.ending) {
    case 'failed':
      return faultOfError(turnEnd);
    case 'truncated':
      return { cause: 'truncated' };
    case 'stopped':
      return fold.promptedSinceEnd ? null : { cause: 'stopped' };
    case 'blocked':
      return fold.queued.length > 0 ? null : BLOCKED;
    default:
      return null;
  }
}

function faultOfError({ error, at }: TurnEnd): Fault {
  return faultOfFailedCall({
    message: asString(error.message) ?? '',
    status: asCount(error.status),
    label: asString(error.code),
    at,
    retryAfterMs: asCount(error.providerRetryAfterMs),
  });
}

/** Returns the words in a log that explain its alarm. */
export function explain(fold: SessionFold): string | null {
  const { turnEnd, retrying, hookOutput } = fold;
  if (turnEnd?.ending === 'blocked')
    return `A hook rejected the step${hookOutput === null ? '.' : `: ${hookOutput}`}`;
  if (turnEnd?.ending === 'shutdown') return 'Its host was shut down during the turn.';
  if (fold.endedCleanly && fold.queued.length === 0 && fold.goalState.phase === 'active')
    return 'Its goal is still active, and no host is pursuing it.';
  return asString(turnEnd?.error.message) ?? retrying;
}
