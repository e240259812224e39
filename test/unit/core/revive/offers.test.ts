import { expect, test } from 'vitest';
import { RESUME, STOP } from '../../../../src/core/model/actions';
import { familiesOf } from '../../../../src/core/model/family';
import type { Observation } from '../../../../src/core/model/vocabulary';
import { availableActions, offersRevival } from '../../../../src/core/revive/offers';
import { agent } from '../../../support/agents';

const driven = { driver: { kind: 'alive', streaming: false, pid: 1 } } as const;
const wait = { call: null, reason: null, remedy: '' };

test.each<[string, Partial<Observation>, boolean]>([
  ['an orphan', { debt: { shape: 'mail' } }, true],
  ['an unreported child', { fault: { cause: 'unreported' } }, true],
  ['one whose budget must be raised', { fault: { cause: 'budget', messageWontHelp: true } }, true],
  ['a paused agent', { wait: { ...wait, kind: 'pause' } }, true],
  ['a held call', { wait: { ...wait, kind: 'hold' } }, false],
  ['a conflict', { fault: { cause: 'conflict' } }, false],
  ['an unreadable record', { fault: { cause: 'unreadable', evenIfDriven: true } }, false],
  ['a resting agent', {}, false],
])('whether a revival is offered for %s', (_, facts, offered) => {
  expect(offersRevival(agent('apple', facts))).toBe(offered);
});

test('a resume needs work and no driver, a stop needs a driver, and other actions need nothing', () => {
  const actions = [RESUME, STOP, { id: 'compact', title: 'Compact' }];
  const ids = (facts: Partial<Observation>) =>
    availableActions(familiesOf([agent('apple', { actions, ...facts })])[0]).map(({ id }) => id);
  expect(ids({})).toEqual(['compact']);
  expect(ids({ debt: { shape: 'mail' } })).toEqual(['resume', 'compact']);
  expect(ids({ debt: { shape: 'mail' }, ...driven })).toEqual(['stop', 'compact']);
});
