import { expect, test } from 'vitest';
import { Receipt } from '../../../src/core/receipt';
import { HOUR, scratch } from '../../support/world';

test('a receipt is kept for a week', () => {
  const folder = scratch();
  const receipts = ['old', 'recent', 'new'].map((key) => new Receipt(folder, key));
  const times = [HOUR, 3 * HOUR, (7 * 24 + 2) * HOUR];
  receipts.forEach((receipt, index) => receipt.write(times[index]));
  expect(receipts.map(({ sentAt }) => sentAt)).toEqual([NaN, times[1], times[2]]);
});
