import { describe, expect, test } from 'vitest';
import {
  faultOfFailedCall,
  type FailedCall,
} from '../../../../src/harnesses/kit/provider-errors/classify';
import { PROVIDER_ERRORS } from './provider-error-samples';

/** A Saturday. */
const AT = Date.parse('2026-03-07T12:00:00Z');

const faultOf = (message: string, rest: Partial<FailedCall> = {}) =>
  faultOfFailedCall({ message, status: null, label: null, at: AT, ...rest });

describe.each(Object.entries(PROVIDER_ERRORS))('%s', (kind, calls) => {
  test.each(calls)('%s', (message, status, label = undefined) => {
    const { retryAt, ...fault } = faultOf(message, { status, label: label ?? null });
    expect(fault, `retryAt ${retryAt}`).toEqual(
      kind === 'refused' ? { cause: 'refused' } : { cause: 'provider-error', failure: kind },
    );
  });
});

test.each([
  ['HTTP 401', 'refused'],
  ['error (403): no', 'refused'],
  ['openai 429: no', 'rate-limit'],
  ['Request failed with status code 503', 'outage'],
  ['{"error":{"code":402}}', 'credit'],
  ['a list with 403 items', 'other'],
  ['line 401: oops', 'other'],
  ['failed: 429000 things', 'other'],
])('with no status recorded, %j is %s', (message, kind) => {
  const { cause, failure } = faultOf(message);
  expect(failure ?? cause).toBe(kind);
});

describe('the time to come back', () => {
  const retryAt = (words: string) => faultOf(words, { status: 429 }).retryAt;

  test.each([
    ['Please try again in 1m20.5s.', 80.5],
    ['Please try again in 250ms.', 0.25],
    ['Please retry after 6 seconds.', 6],
    ['try again in 2 days, 3 hours and 5 minutes', 183_900],
    ['Resets in 6hr 29min.', 23_340],
    ['Your quota will reset after 1h2m3s.', 3723],
    ['Please wait 1,200 seconds before retrying.', 1200],
    ['{\\"retryDelay\\": \\"34s\\"}', 34],
    ['Retry-After: 30', 30],
    ['retry-after-ms: 1500', 1.5],
    ['{"resets_in_seconds":9000}', 9000],
    ['请在 30 秒后重试', 30],
    ['请1小时5分钟后再试', 3900],
  ])('%j is %d s after the failure', (words, seconds) => {
    expect(retryAt(words)).toBe(AT + seconds * 1000);
  });

  test.each([
    ['You will regain access on 2026-04-01 at 00:00 UTC.', '2026-04-01T00:00Z'],
    ['It will reset at 2026-03-08 23:59:59 +0800 CST.', '2026-03-08T15:59:59Z'],
    ['resets at 2026-03-07T15:00:00.000Z', '2026-03-07T15:00Z'],
    ['resets at 2026-03-07T15:00:00-05:30', '2026-03-07T20:30Z'],
    ['Retry-After: Sat, 07 Mar 2026 12:30:00 GMT', '2026-03-07T12:30Z'],
    ['resets at midnight UTC', '2026-03-08T00:00Z'],
    ['resets 5:30pm (Europe/Kyiv)', '2026-03-07T15:30Z'],
    ['resets 12am (Asia/Kolkata)', '2026-03-07T18:30Z'],
    ['resets 9pm (Etc/GMT+8)', '2026-03-08T05:00Z'],
    // Summer time begins there in the night.
    ['resets 6am (America/New_York)', '2026-03-08T10:00Z'],
    ['resets Mon 9am (UTC)', '2026-03-09T09:00Z'],
    ['resets Mar 12 at 10am (America/Los_Angeles)', '2026-03-12T17:00Z'],
    ['resets Mar 7, 11:50am (UTC)', '2026-03-07T11:50Z'],
    ['您的限额将在 2026-03-07 23:00:00 (UTC+8) 重置', '2026-03-07T15:00Z'],
    ['额度将于北京时间2026年3月8日 00:00 重置', '2026-03-07T16:00Z'],
    ['Claude AI usage limit reached|1772899200', '2026-03-07T16:00Z'],
    ['{"X-RateLimit-Reset":"1772899200000"}', '2026-03-07T16:00Z'],
    ['{"resets_at":1772899200,"resets_in_seconds":14399}', '2026-03-07T16:00Z'],
  ])('%j is %s', (words, time) => {
    expect(retryAt(words)).toBe(Date.parse(time));
  });

  test.each([
    'Try again at 3:05 PM.',
    '您的限额将在 2026-03-07 23:00:00 重置',
    'resets at 5pm CST',
    'resets 5pm (Mars/Olympus)',
    'resets at 10:00-11:00',
    'resets at 25:00 UTC',
    'resets at 2026-13-01 00:00 UTC',
    'resets at 2020-01-01T00:00:00Z',
    'Please retry after 999999999 seconds.',
    'try again in -5s',
    'try again in 2 months',
    'Limit 30 requests in 60s.',
  ])('%j gives none', (words) => {
    expect(retryAt(words)).toBeUndefined();
  });

  test('a recorded wait outranks the words, unless it is absurd', () => {
    const after = (retryAfterMs: number) =>
      faultOf('Try again in 5s', { status: 429, retryAfterMs }).retryAt! - AT;
    expect([9000, 0, -1, NaN, Infinity].map(after)).toEqual([9000, 0, 5000, 5000, 5000]);
  });

  test('a kind that waiting cannot mend has none', () => {
    expect(faultOf('prompt is too long', { retryAfterMs: 5000 })).toEqual({
      cause: 'provider-error',
      failure: 'overfull',
    });
  });
});

test('only the two ends of a huge message are read', () => {
  const filler = 'model 1 try again in 1,1.1 '.repeat(1_000_000);
  const phrase = ' prompt is too long ';
  expect(
    [phrase + filler, filler + phrase, filler + phrase + filler].map(
      (message) => faultOf(message).failure,
    ),
  ).toEqual(['overfull', 'overfull', 'other']);
});

test.each([
  [503, 'Could not check credit balance, try again later', 'outage'],
  [504, 'Upstream timed out while checking usage limit', 'outage'],
  [500, 'Internal error in content filter', 'outage'],
  [400, 'Invalid key.', 'refused'],
  [400, 'The provided token is not valid', 'refused'],
  [400, 'Total tokens (210000) exceed the limit of 200000', 'overfull'],
  [403, 'Weekly allowance spent.', 'usage-limit'],
  [403, 'Your wallet is empty.', 'credit'],
  [429, '残高が不足しています', 'credit'],
])('the invented wording %s %j is %s', (status, message, kind) => {
  const { cause, failure } = faultOf(message, { status });
  expect(failure ?? cause).toBe(kind);
});
