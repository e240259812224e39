import { expect, test } from 'vitest';
import { judge } from '../../../../src/core/model/verdict';
import { notificationText } from '../../../../src/core/wording/notifications';
import { bannerOf, factOf, remedyOf, verdictOf } from '../../../../src/core/wording/sentences';
import { quoteEnd } from '../../../../src/harnesses/kit/quote';
import { NOW, agent } from '../../../support/agents';

const TIME = { now: NOW, quietMinutes: 30 };
const dead = (name: string) => agent(name, { debt: { shape: 'mail' } });

test('an agent with work left is not called resting or finished while its alarm is unconfirmed', () => {
  const suspect = { ...dead('a'), ...judge(dead('a'), null, {}, NOW) };
  expect([suspect.state, factOf(suspect)]).toEqual(['resting', 'awaits a driver']);
  expect(verdictOf(suspect, TIME)).toMatch(/^The last message to it has no answer\. A driver may/);
});

test.each(['API Error: ', 'litany advance: ', 'lernie advance: ', ''])(
  'a row starts with the error itself, and the quote keeps its label "%s"',
  (label) => {
    const words = quoteEnd([`${label}no adapter`], '/log');
    expect([bannerOf({ ...dead('a'), words })?.detail, words?.text]).toEqual([
      'no adapter',
      `${label}no adapter`,
    ]);
  },
);

test('a death is said to need mending only if its driver left words', () => {
  const words = quoteEnd(['malformed config'], '/log');
  expect(remedyOf({ ...dead('a'), words })).toMatch(/mend that first/);
  expect(remedyOf(dead('a'))).toBe('A message revives it.');
});

test('a notification counts the commonest trouble first', () => {
  const refused = agent('a', { fault: { cause: 'refused' } });
  expect(notificationText([refused, dead('b'), dead('c')], false)).toContain(
    '(2 no driver · 1 sign-in refused)',
  );
});
