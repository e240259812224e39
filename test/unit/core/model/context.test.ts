import { expect, test } from 'vitest';
import { contextOf, pressureOf } from '../../../../src/core/model/context';
import { contextGaugeLabel } from '../../../../src/core/wording/context';

test.each([
  [64, 100, 75, 'easy', '64%'],
  [65, 100, 75, 'nearing', '65%'],
  [75, 100, 75, 'over', '75%'],
  [79, 100, null, 'easy', '79%'],
  [80, 100, null, 'nearing', '80%'],
  [101, 100, null, 'over', '101%'],
  [84_000, null, null, 'easy', '84k tokens · window unknown'],
  [null, 100, null, 'easy', '· no token count'],
])('%s tokens of %s, compacting at %s, are %s', (tokens, window, compactAt, pressure, gauge) => {
  const context = contextOf({ model: 'm', tokens, window, compactAt }, {});
  expect([pressureOf(context), contextGaugeLabel(context)]).toEqual([pressure, gauge]);
});

test.each([
  ['big-4[1m]', 1000],
  ['big-41', 200],
  ['big-4', 400],
  ['big-', 100],
  ['vendor/small.v2-fast', 50],
  ['vendor/smallxv2-fast', null],
  ['a-big-4', null],
  ['aba', null],
  ['constructor', null],
])('the declared window of %s is %s', (model, window) => {
  const windows = {
    'big-*': 100,
    'big-4*': 200,
    'big-4': 400,
    'big-*[1m]': 1000,
    '*/small.*-fast': 50,
    'ab*ba': 7,
  };
  const usage = { model, tokens: 10, window: null, compactAt: null };
  expect(contextOf(usage, windows)).toMatchObject({ window, declared: window !== null });
  expect(contextOf({ ...usage, window: 20 }, windows).window).toBe(20);
});
