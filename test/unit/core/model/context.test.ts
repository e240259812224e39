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
