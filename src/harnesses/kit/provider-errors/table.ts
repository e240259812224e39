/** The one table of provider errors. `docs/provider-errors.md` explains its order. */

import type { Failure } from '../../../core/model/vocabulary';
import * as words from './patterns';

/** What is known of a failed call. Text is in lower case, with `_` as a space and no backticks. */
export interface Evidence {
  text: string;
  /** As recorded, or else as the message gives it. */
  status: number | null;
  label: string;
  /** How long the provider said to wait. */
  waitMs: number | null;
}

type Condition = (evidence: Evidence) => boolean;

/** A kind, and the conditions that must all hold for it. */
type Row = readonly [Failure | 'refused', ...Condition[]];

/** The longest wait that still counts as a throttle, rather than a spent allowance. */
const LONGEST_THROTTLE_MS = 3_600_000;

const isAboutLimits = either(status(429), says(/limit|quota|exceed|exhaust|too many|限|额度/));
const isAboutQuota = says(/quota|resource.{0,10}exhausted/);
const isThrottle = either(status(429), says(...words.THROTTLE));
/** The status, if there is one, does not mark the failure as temporary. */
const blamesRequest = not(either(status(408, 429), isServerError));
const hasVagueLabel = label('', 'other', 'unknown', 'error', 'provider', 'http', 'pi ai error');
const soundsPermanent = not(says(...words.TEMPORARY));

/** The first row that fits decides. A call that fits none is `other`. */
export const FAILURE_TABLE: readonly Row[] = [
  // 1. Messages that read like one kind and are another.

  // Kimi sends the first with 402.
  ['outage', says(/unable to verify your membership/, /529.{0,200}not your usage limit/)],
  // Claude Code; OpenRouter's 402 while other requests hold the credit; Bedrock's 400
  ['rate-limit', says(/not your usage limit/, /in-flight (request|budget)/, /service ?quota/)],
  // OpenAI and Groq: one request is larger than a whole minute's allowance, so waiting cannot help.
  ['overfull', says(/request too large/), asksForMoreThanTheLimit],
  // Gemini, for a model that has no free tier
  ['credit', isAboutQuota, says(/\blimit: 0\b/)],
  // Gemini names every quota that was passed, and the daily one outlasts the others.
  ['usage-limit', says(/quota ?id["': ]{1,5}[a-z]{0,60}perday/)],
  ['other', says(...words.MALFORMED_OUTPUT)],
  // A server that fails while it checks a balance or a filter has said nothing about either.
  ['outage', isServerError, says(...words.TEMPORARY, /internal error/), not(isThrottle)],

  // 2. Limits, by how long they last. A throttle may also advertise billing, or a shorter prompt.

  ['usage-limit', isAboutLimits, waitsOver(LONGEST_THROTTLE_MS)],
  ['rate-limit', isAboutLimits, says(...words.SHORT_PERIOD)],
  ['credit', says(...words.KEY_CAP)],
  ['usage-limit', says(...words.PLAN_SPENT)],
  ['usage-limit', says(...words.WILL_RESET), not(waitsOver(0))],
  ['usage-limit', isAboutLimits, says(...words.PER_LONG_PERIOD)],
  ['usage-limit', isAboutLimits, says(...words.PERIODIC), not(says(/credit|spend|balance/))],
  ['credit', says(...words.NO_CREDIT)],
  // Google and Alibaba throttle in the very words that OpenAI uses for an empty balance.
  ['rate-limit', isAboutQuota, says(...words.QUOTA_IS_THROTTLE)],
  ['rate-limit', either(isAboutQuota, status(402)), waitsOver(0)],
  ['credit', says(...words.QUOTA_SPENT)],

  // 3. Words that name the failure, starting with temporary ones.

  ['outage', says(...words.OUTAGE)],
  ['credit', says(...words.BILLING_ADVICE), not(says(...words.THROTTLE))],
  ['overfull', says(...words.OVERFULL), not(isThrottle), soundsPermanent],
  ['declined', says(...words.DECLINED), not(isThrottle), soundsPermanent],
  ['history', says(...words.BAD_HISTORY), not(isThrottle), soundsPermanent],
  ['model', says(...words.WRONG_MODEL), blamesRequest, soundsPermanent],
  ['model', says(...words.WRONG_LOCAL_MODEL)],
  ['history', says(...words.PLACE_IN_HISTORY), blamesRequest, soundsPermanent],
  ['rate-limit', says(...words.THROTTLE), not(status(401))],
  ['usage-limit', says(...words.USED_UP), either(status(403), label('auth'))],
  ['refused', says(...words.BAD_KEY), soundsPermanent],
  ['refused', says(...words.BAD_LOGIN), not(isServerError), soundsPermanent],

  // 4. The status, and labels that say more than a status does.

  ['credit', either(status(402), label('quota', 'billing error'))],
  ['usage-limit', label('usage limit exceeded', 'usage limit reached')],
  ['overfull', either(status(413), label('context window exceeded'))],
  [
    'model',
    label('unknown model', 'no adapter', 'unsupported reasoning effort', 'unsupported option'),
  ],
  ['history', label('unsupported content', 'invalid replay state')],
  ['refused', either(status(401, 403, 407), label('missing credential', 'invalid credential'))],
  ['rate-limit', status(429)],
  ['outage', either(status(408, 498, 499), isServerError)],

  // 5. Labels that a harness guessed from the status or the words.

  ['refused', label('auth', 'authentication failed', 'unauthorized')],
  ['rate-limit', label('rate limit', 'rate limit exceeded')],
  ['outage', label('transport', 'timeout', 'server', 'server error', 'empty response')],
  ['outage', label('stream closed', 'malformed response', 'llm stream idle timeout')],
  ['outage', label('internal server error', 'server overloaded', 'http connection failed')],
  ['outage', label('response stream disconnected', 'response stream connection failed')],

  // 6. Vague words, which count only if no row above fits.

  ['rate-limit', says(/too many tokens.{0,20}wait/, /resource.{0,10}exhausted/)],
  [
    'overfull',
    says(/too many (input )?tokens/, /token limit/, /tokens? exceeds?/),
    soundsPermanent,
  ],
  ['usage-limit', says(/quota (exceeded|exhausted|reached)/), soundsPermanent],
  ['outage', says(/timed? ?out/, /unavailable/, /internal server error/)],
  ['outage', says(...words.MAYBE_OUTAGE), hasNoStatus],
  ['refused', says(...words.MAYBE_REFUSED), soundsPermanent, hasVagueLabel],
];

function says(...patterns: RegExp[]): Condition {
  return ({ text }) => patterns.some((pattern) => pattern.test(text));
}

function status(...statuses: number[]): Condition {
  return (evidence) => evidence.status !== null && statuses.includes(evidence.status);
}

function label(...labels: string[]): Condition {
  return (evidence) => labels.includes(evidence.label);
}

function waitsOver(ms: number): Condition {
  return ({ waitMs }) => waitMs !== null && waitMs > ms;
}

function either(...conditions: Condition[]): Condition {
  return (evidence) => conditions.some((met) => met(evidence));
}

function not(condition: Condition): Condition {
  return (evidence) => !condition(evidence);
}

function hasNoStatus(evidence: Evidence): boolean {
  return evidence.status === null;
}

function isServerError(evidence: Evidence): boolean {
  return evidence.status !== null && evidence.status >= 500;
}

function asksForMoreThanTheLimit({ text, waitMs }: Evidence): boolean {
  const [, limit, requested] = /limit:? (\d+), requested:? (\d+)/.exec(text) ?? [];
  return waitMs === null && Number(requested) > Number(limit);
}
