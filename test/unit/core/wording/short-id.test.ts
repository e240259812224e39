import { expect, test } from 'vitest';
import { shortId } from '../../../../src/core/wording/events';
import { agent } from '../../../support/agents';

test.each([
  ['birch', 'birch'],
  ['20260101T000000Z-1f3a9c02', '1f3a9c02'],
  ['helpdesk:/agents/faq', 'faq'],
  ['6cd044ca-2968-4ff7/a0b1c2d3e4f5a6b7c8', 'f5a6b7c8'],
])('the short id of %s is %s', (id, short) => {
  expect(shortId(agent(id))).toBe(short);
});
