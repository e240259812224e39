import { expect, test } from 'vitest';
import { outcomeOf } from '../../../../src/core/wording/outcomes';

test.each([
  ['Run the tests.', 'Revived Run the tests.'],
  ['v1.2', 'Revived v1.2.'],
])('a name such as "%s" ends its sentence with one full stop', (name, sentence) => {
  expect(outcomeOf(name, { reason: 'answered', delivery: 'delivered' }).sentence).toBe(sentence);
});
