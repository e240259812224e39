import { expect, test } from 'vitest';
import { needsOnlyAMessage } from '../../../../src/core/revive/eligibility';
import { STOCK_MESSAGES, suggestedMessage } from '../../../../src/core/wording/reviving';
import { bannerOf, remedyOf } from '../../../../src/core/wording/sentences';
import { agent } from '../../../support/agents';

const withInbox = (lost?: string[]) =>
  agent('a', { debt: { shape: 'inbox', senders: ['user'], fromStopped: false, lost } });

test('mail that the harness has dropped is offered again, and no stock message is said to deliver it', () => {
  const dropped = withInbox(['Add a test.', 'Then push.']);
  expect(suggestedMessage(dropped)).toBe('Add a test.\n\nThen push.');
  expect(`${bannerOf(dropped)?.detail} ${remedyOf(dropped)}`).toMatch(/was lost.*is lost/);
  expect(suggestedMessage(withInbox([]))).toBe(STOCK_MESSAGES.died);
  expect([dropped, withInbox()].map(needsOnlyAMessage)).toEqual([false, true]);
});
