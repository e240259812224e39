import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judge } from '../../../../src/core/model/verdict';
import type { Observation } from '../../../../src/core/model/vocabulary';
import { agent } from '../../../support/agents';
import '../../../support/properties';

const CONFIRMED = { words: null };
const time = fc.nat(5);
const observation = fc
  .record({
    driver: fc.constantFrom(
      { kind: 'gone' },
      { kind: 'alive', streaming: false, pid: 1 },
      { kind: 'unknown', why: 'the table is closed' },
    ),
    debt: fc.constantFrom(null, { shape: 'mail' }, { shape: 'reply' }),
    fault: fc.constantFrom(null, { cause: 'truncated' }, { cause: 'provider-error' }),
    endedCleanly: fc.boolean(),
  })
  .map((facts) => agent('a', facts as Partial<Observation>));

test('an alarm takes a driver that is gone, work or a fault left behind, and confirmation', () => {
  fc.assert(
    fc.property(observation, fc.constantFrom(CONFIRMED, null), time, (seen, confirmed, now) => {
      const isDead = seen.driver.kind === 'gone' && confirmed !== null;
      expect(judge(seen, confirmed, {}, now)).toMatchObject({
        orphan: isDead ? (seen.debt?.shape ?? null) : null,
        attention: isDead && (seen.debt !== null || seen.fault !== null),
      });
    }),
  );
});

test('a usage limit holds a revival back until the moment that it ends', () => {
  fc.assert(
    fc.property(time, time, (retryAt, now) => {
      const fault = { cause: 'provider-error', failure: 'usage-limit', retryAt } as const;
      const seen = agent('a', { debt: { shape: 'mail' }, fault });
      expect(judge(seen, CONFIRMED, {}, now).revivable).toBe(now >= retryAt);
    }),
  );
});
