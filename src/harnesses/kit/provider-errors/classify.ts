/** Classifies a failed model call, for every harness. */

import type { Failure, Fault } from '../../../core/model/vocabulary';
import { retryTimeIn, isPlausibleRetry } from './retry-time';
import { FAILURE_TABLE, type Evidence } from './table';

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

/** How much of a long message is read. Wrappers put the provider's words first, tracebacks last. */
const HEAD_CHARACTERS = 3000;
const TAIL_CHARACTERS = 1000;

/** The failures that waiting can end. Only these get a retry time. */
const TEMPORARY_FAILURES: readonly Failure[] = ['rate-limit', 'usage-limit', 'outage', 'other'];

/** Matches a number that is presented as an HTTP status, and not a count, a port or an id. */
const STATUS_IN_TEXT = new RegExp(
  [
    /(?:^|\b(?:http(?:\/[\d.]+)?|status(?: ?code)?|code|error|(?:failed|responded)(?: with)?|returned|got))[ :="'([]{0,4}([45]\d\d)(?![\w-]|[.,]\d| (?:ms|s|seconds|tokens|bytes)\b)/,
    /[([]([45]\d\d)[)\]](?::|$)/,
    /(?<!line|position|column) ([45]\d\d): /,
    /(?<![\w.,-])([45]\d\d):? (?:[{<]|status code|bad |unauthori|payment req|forbidden|not found|too many req|internal server|service unav|gateway time)/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

export function faultOfFailedCall(call: FailedCall): Fault {
  const text = normalise(call.message);
  const retryAt = retryTimeOf(call, text);
  const evidence: Evidence = {
    text,
    status: call.status !== null && call.status >= 400 ? call.status : statusIn(text),
    label: normalise(call.label ?? ''),
    waitMs: retryAt === null ? null : retryAt - call.at,
  };
  const row = FAILURE_TABLE.find(([, ...conditions]) => conditions.every((met) => met(evidence)));
  const failure = row?.[0] ?? 'other';
  if (failure === 'refused') return { cause: 'refused' };
  return retryAt !== null && TEMPORARY_FAILURES.includes(failure)
    ? { cause: 'provider-error', failure, retryAt }
    : { cause: 'provider-error', failure };
}

/**
 * Shortens an error's message to the parts that are read, as a copy that lets the original be
 * freed.
 */
export function abridgeError(text: string): string {
  return text.length > HEAD_CHARACTERS + TAIL_CHARACTERS
    ? structuredClone(`${text.slice(0, HEAD_CHARACTERS)} … ${text.slice(-TAIL_CHARACTERS)}`)
    : text;
}

/**
 * Shortens the text, and gives codes, prose and nested JSON one spelling: lower case, single
 * spaces.
 */
function normalise(text: string): string {
  return abridgeError(text)
    .replace(/\\[nrt]/g, ' ')
    .replace(/’|\\u(?:0027|2019)/g, "'")
    .replace(/[\\`]/g, '')
    .replace(/[\s_]+/g, ' ')
    .trim()
    .toLowerCase();
}

function statusIn(text: string): number | null {
  const digits = STATUS_IN_TEXT.exec(text)?.slice(1).find(Boolean);
  return digits === undefined ? null : Number(digits);
}

function retryTimeOf({ at, retryAfterMs }: FailedCall, text: string): number | null {
  return typeof retryAfterMs === 'number' &&
    retryAfterMs >= 0 &&
    isPlausibleRetry(at + retryAfterMs, at)
    ? Math.ceil(at + retryAfterMs)
    : retryTimeIn(text, at);
}
