/** What a turn's record blames for its end. */

import type { Fault } from '../../core/model/vocabulary';
import { faultOfFailedCall } from '../kit/provider-errors/classify';
import type { ThreadFold, Turn, TurnError } from './fold';

const UNRECORDED: Fault = {
  cause: 'provider-error',
  failure: 'other',
  remedy: 'Its turn ended with no answer, and this release of Codex does not record why.',
};

/** Returns the fault that a turn ended in. A death has none, and shows as a debt. */
export function faultOf({ end, resetsAt }: Turn): Fault | null {
  if (end?.kind === 'aborted') return { cause: 'stopped' };
  if (end?.kind !== 'failed') return null;
  if (!end.error) return UNRECORDED;
  const { cause, failure } = faultOfError(end.error, end.at);
  if (!failure) return { cause };
  // The message gives only a clock time, in a time zone that it does not name.
  const isLimit = failure === 'usage-limit' || failure === 'rate-limit';
  return isLimit && resetsAt !== null ? { cause, failure, retryAt: resetsAt } : { cause, failure };
}

/** Returns the words in a rollout that explain its alarm. */
export function explain({ turn }: ThreadFold): string | null {
  return turn?.end?.kind === 'failed' ? (turn.end.error?.message ?? null) : null;
}

function faultOfError(error: TurnError, at: number): Fault {
  const { message, label, status } = error;
  if (label === 'session_budget_exceeded') return { cause: 'budget' };
  if (label === 'unauthorized' || status === 401 || status === 403) return { cause: 'refused' };
  // The same label is given to an empty balance.
  if (label === 'usage_limit_exceeded' && /usage limit/i.test(message))
    return { cause: 'provider-error', failure: 'usage-limit' };
  if (label === 'rate_limit_exceeded' || status === 429)
    return { cause: 'provider-error', failure: 'rate-limit' };
  if (message.includes('reason: max_output_tokens')) return { cause: 'truncated' };
  return faultOfFailedCall({ ...error, at });
}
