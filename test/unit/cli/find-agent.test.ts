import { expect, test } from 'vitest';
import { findAgent } from '../../../src/cli/target';
import { agent } from '../../support/agents';

const named = (...names: string[]) =>
  names.map((name, index) => ({ ...agent(`id-${index}`), name }));

test.each(['café', ' CAFE\u0301\r', 'ID-0'])('%j finds the agent Café', (typed) => {
  expect(findAgent(named('Café', 'tea'), typed).name).toBe('Café');
});

test('an exact name wins, and one that fits several but for case is refused', () => {
  const agents = named('Fix', 'fix');
  expect(findAgent(agents, 'fix').id).toBe('id-1');
  expect(() => findAgent(agents, 'FIX')).toThrow(/could mean id-0 in .*, id-1 in/);
});
