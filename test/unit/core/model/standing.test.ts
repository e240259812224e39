import { expect, test } from 'vitest';
import { standingOf, type Standing } from '../../../../src/core/model/standing';
import type { Observation } from '../../../../src/core/model/vocabulary';
import { agent } from '../../../support/agents';

const lastWords = { text: 'Which?', question: 'Which?' };
const wait = { kind: 'hold', call: null, reason: null, remedy: '' } as const;

test.each<[Standing, Partial<Observation>, number]>([
  ['finished', {}, 0],
  ['finished', { lastWords, parent: 'birch' }, 0],
  ['asked', { lastWords }, 0],
  ['asked', { lastWords }, 1],
  ['waiting-for-child', {}, 1],
  ['working', { lastWords, driver: { kind: 'alive', streaming: true, pid: 1 } }, 0],
  ['needs-you', { debt: { shape: 'mail' } }, 1],
  ['needs-you', { wait }, 0],
  ['waiting', { wait: { ...wait, needsNoAttention: true } }, 0],
  ['uncertain', { driver: { kind: 'unknown', why: 'no locks' } }, 0],
  ['stopped', { fault: { cause: 'stopped' } }, 0],
  ['stopped', { endedCleanly: false }, 0],
])('%s: %j with %i driven descendants', (standing, facts, drivenBelow) => {
  expect(standingOf({ agent: agent('twig', facts), drivenBelow })).toBe(standing);
});
