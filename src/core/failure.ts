import type { Fault } from './vocabulary';

export interface FailedCall {
  message: string;
  /** The HTTP status, where one was recorded. */
  status: number | null;
  /** Whether the harness's own label for the error settles that it is about credentials. */
  aboutCredentials: boolean | null;
}

/** A whole number only: not the middle of a token count, a version or a request id. */
const REFUSING_STATUS = /(?<![\w.,-])40[13](?![\w-]|[.,]\d)/;
const CREDENTIAL_WORDS =
  /unauthori[sz]ed|forbidden|permission[ -]denied|credential|authenticat|authori[sz]|api[ _-]?key/i;
const OVERFULL =
  /context[ _-]?(length|window|size)|(prompt|input) is too long|too many (input )?tokens|exceeds the maximum number of tokens/i;
const SPENT =
  /credit balance|insufficient[ _](quota|balance|credits?|funds)|exceeded your current quota|out of credits?/i;

export function faultOfFailedCall({ message, status, aboutCredentials }: FailedCall): Fault {
  const refused =
    status === null
      ? (aboutCredentials ?? (REFUSING_STATUS.test(message) || CREDENTIAL_WORDS.test(message)))
      : status === 401 || status === 403;
  if (refused) return { cause: 'refused' };
  if (status === 402 || SPENT.test(message)) {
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
