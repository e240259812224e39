import { expect, test } from 'vitest';
import { faultOfFailedCall } from '../../../src/core/failure';

test.each([
  ['HTTP 401', null, 'refused'],
  ['error (403): no', null, 'refused'],
  ['Invalid API key', null, 'refused'],
  ['anything', 403, 'refused'],
  ['request req_4013 failed after 1,403 ms, 0.401 s', null, 'other'],
  ['upstream said 401', 502, 'outage'],
  ['prompt is too long: 240103 tokens > 200000 maximum', 400, 'overfull'],
  ['Your credit balance is too low', 400, 'credit'],
  ['Too many tokens, please wait before trying again.', 429, 'rate-limit'],
  ['Pay up', 402, 'credit'],
])('%j with status %s is %s', (message, status, kind) => {
  const fault = faultOfFailedCall({ message, status, label: null, at: 0 });
  expect(fault.failure ?? fault.cause).toEqual(kind);
});
