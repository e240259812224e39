import { expect, test } from 'vitest';
import { BurstDetector } from '../../../../src/core/alarms/bursts';
import { agent } from '../../../support/agents';

const dead = (...names: string[]) => names.map((name) => agent(name, { debt: { shape: 'mail' } }));

function readyDetector() {
  const bursts = new BurstDetector();
  bursts.update([], true, 0);
  return bursts;
}

test('each new alarm puts a burst off by 3 s, up to 12 s in all', () => {
  const bursts = readyDetector();
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const due = names.map(
    (_, n) => bursts.update(dead(...names.slice(0, n + 1)), true, 60_000 + n * 2000)?.dueAt,
  );
  expect(due).toEqual([63_000, 65_000, 67_000, 69_000, 71_000, 72_000]);
  bursts.end();
  expect(bursts.update(dead('g'), true, 72_500)).toMatchObject({ dueAt: 75_500, atStartUp: false });
});

test('an alarm that stands, or clears, starts no burst, and a new death of the same agent does', () => {
  const bursts = readyDetector();
  bursts.update(dead('a', 'b'), true, 60_000);
  bursts.end();
  expect(bursts.update(dead('a'), true, 70_000)).toBeNull();
  const again = agent('a', { debt: { shape: 'mail' }, newestRun: '2' });
  expect(bursts.update([again], true, 80_000)?.dueAt).toBe(83_000);
});

test('the summary at start-up waits for every source, but not for ever', () => {
  const bursts = new BurstDetector();
  expect(bursts.update(dead('a'), false, 100)).toMatchObject({ dueAt: 12_100, atStartUp: true });
  expect(bursts.update(dead('a'), true, 5000)).toMatchObject({ dueAt: 8000, atStartUp: true });
});

test('an alarm that is confirmed just after start-up belongs to the summary', () => {
  expect(readyDetector().update(dead('a'), true, 2000)?.atStartUp).toBe(true);
  expect(readyDetector().update(dead('a'), true, 4000)?.atStartUp).toBe(false);
});
