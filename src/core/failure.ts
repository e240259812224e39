import type { Fault } from './vocabulary';

export interface FailedCall {
  message: string;
  /** The HTTP status, where one was recorded. */
  status: number | null;
  /** The harness's own name for the kind of error, such as `auth` or `RATE_LIMIT`. */
  label: string | null;
  /** When it failed, from which a wait such as "try again in 20 s" counts. */
  at: number;
  /** The wait that the provider asked for, where the harness records one. */
  retryAfterMs?: number | null;
}

/** A whole number only: not the middle of a token count, a version or a request id. */
const REFUSING_STATUS = /(?<![\w.,-])40[13](?![\w-]|[.,]\d)/;
const CREDENTIAL_WORDS =
  /unauthori[sz]ed|forbidden|permission[ -]denied|credential|authenticat|authori[sz]|api[ _-]?key/i;
const OVERFULL =
  /context[ _-]?(length|window|size)|(prompt|input) is too long|too many (input )?tokens|exceeds the maximum number of tokens/i;
const SPENT =
  /credit balance|insufficient[ _](quota|balance|credits?|funds)|exceeded your current quota|out of credits?/i;

/** Labels that say nothing, and leave it to the message. */
const VAGUE_LABEL = /^(|other|unknown|error|provider|http|PI_AI_ERROR)$/i;
const CREDENTIAL_LABEL = /^(auth|unauth|forbidden|permission|(MISSING|INVALID)_CREDENTIAL)/i;

export function faultOfFailedCall({ message, status, label }: FailedCall): Fault {
  const refused =
    status === null
      ? VAGUE_LABEL.test(label ?? '')
        ? REFUSING_STATUS.test(message) || CREDENTIAL_WORDS.test(message)
        : CREDENTIAL_LABEL.test(label ?? '')
      : status === 401 || status === 403 || /^auth$|_CREDENTIAL$/i.test(label ?? '');
  if (refused) return { cause: 'refused' };
  if (status === 402 || label === 'QUOTA' || SPENT.test(message)) {
    return futile(
      'The account is out of credit, so a message will not help until it is topped up.',
    );
  }
  if (status === 413 || OVERFULL.test(message)) {
    return futile(
      'Its context is overfull, so a message will not help: compact it, or use a larger model.',
    );
  }
  return { cause: 'provider-error' };
}

function futile(remedy: string): Fault {
  return { cause: 'provider-error', remedy, futile: true };
}
