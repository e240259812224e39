import { expect, test } from 'vitest';
import { deathOf, revivalsOf, type PastAttempt } from '../../../../src/core/model/revival';
import { agent } from '../../../support/agents';

const birch = agent('birch', { newestReply: 'r1' });
const { key } = birch;
const death = (at: number) => ({ key, at, cause: 'died' as const, failure: null });

function revivals(attempts: Partial<PastAttempt>[], newestReply = 'r1', since = 0) {
  const whole = attempts.map((attempt) => ({ key, at: 0, reply: 'r1', ...attempt }));
  return revivalsOf(whole, new Map([[key, { ...birch, newestReply }]]), since);
}

test('the tries at one death are one revival, dated from the first and until the answer', () => {
  const found = revivals(
    [
      { at: 20, death: death(10), reason: 'model-failed' },
      { at: 50, death: death(21), reason: 'answered', endedAt: 55, unattended: true },
      { at: 90, reply: 'r2', death: death(80), reason: 'driver-ended' },
    ],
    'r2',
  );
  expect(found).toMatchObject([
    { diedAt: 10, revivedAt: 55, attempts: 2, unattended: true },
    { diedAt: 80, revivedAt: null, attempts: 1, reason: 'driver-ended' },
  ]);
});

test.each([
  ['no-answer-yet', 'r2', 20],
  ['no-answer-yet', 'r1', null],
  [undefined, 'r2', 20],
  ['not-accepted', 'r2', null],
] as const)('after %s, with the newest reply %s, it was revived at %s', (reason, reply, at) => {
  expect(revivals([{ at: 20, death: death(10), reason }], reply)[0].revivedAt).toBe(at);
});

test('a plain message is no revival, and nor is one from before the period', () => {
  expect(revivals([{ at: 20, death: null, reason: 'answered' }])).toEqual([]);
  expect(revivals([{ at: 20, death: death(10), reason: 'answered' }], 'r2', 21)).toEqual([]);
});

test('an older journal gives its revivals, with no time of death', () => {
  const attempts = [
    { at: 10, reason: 'replied' },
    { at: 20, reply: 'r2', reason: 'answered' },
  ] as const;
  expect(revivals([...attempts], 'r3')).toMatchObject([
    { diedAt: null, revivedAt: 20, attempts: 1 },
  ]);
});

test("a subagent's revival through its root is the subagent's", () => {
  const [revival] = revivals([{ death: { ...death(1), key: 'child' }, reason: 'answered' }]);
  expect(revival.key).toBe('child');
});

test('a death dates from when the driver was seen to go, and a stop is none', () => {
  const orphan = agent('oak', { debt: { shape: 'reply' }, changedAt: 5 });
  expect(deathOf(orphan)).toMatchObject({ at: 5, cause: 'died' });
  expect(deathOf({ ...orphan, lostDriverAt: 9 })?.at).toBe(9);
  expect(deathOf({ ...orphan, fault: { cause: 'stopped' } })).toBeNull();
  expect(deathOf(birch)).toBeNull();
});
