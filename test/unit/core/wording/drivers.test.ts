import { expect, test } from 'vitest';
import type { Driver } from '../../../../src/core/model/vocabulary';
import { describeDriver, hostStopWarning, stopWarning } from '../../../../src/core/wording/drivers';
import { agent } from '../../../support/agents';

test.each<[Driver, string]>([
  [{ kind: 'alive', streaming: false, pid: 7 }, 'process 7'],
  [{ kind: 'alive', streaming: false, pid: null }, 'on the server'],
  [{ kind: 'unknown', why: 'no lock table' }, 'unknown: no lock table'],
  [{ kind: 'gone' }, 'none'],
])('the driver %j is described as "%s"', (driver, words) => {
  expect(describeDriver(agent('apple', { driver }))).toBe(words);
});

test('a stop counts every descendant, and names the first twenty', () => {
  const children = Array.from({ length: 21 }, (_, index) => agent(`child${index}`));
  expect(stopWarning([])).toBe('Its turn ends here. A message starts it again.');
  expect(stopWarning(children.slice(0, 1))).toBe('This also stops its 1 descendant: child0.');
  expect(stopWarning(children)).toMatch(/21 descendants: child0, .*child19, and more\.$/);
});

test('stopping a host says how many agents lose their driver', () => {
  expect(hostStopWarning(0)).toBe('It is driving no agent.');
  expect(hostStopWarning(2)).toBe('2 agents will be left with no driver.');
});
