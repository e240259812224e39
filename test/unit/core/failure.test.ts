import { expect, test } from 'vitest';
import { faultOfFailedCall } from '../../../src/core/failure';

test.each([
  ['HTTP 401', null, 'refused', false],
  ['error (403): no', null, 'refused', false],
  ['Invalid API key', null, 'refused', false],
  ['anything', 403, 'refused', false],
  ['request req_4013 failed after 1,403 ms, 0.401 s', null, 'provider-error', false],
  ['upstream said 401', 502, 'provider-error', false],
  ['prompt is too long: 240103 tokens > 200000 maximum', 400, 'provider-error', true],
  ["This model's maximum context length is 8192", 400, 'provider-error', true],
  ['Your credit balance is too low', 400, 'provider-error', true],
  ['Pay up', 402, 'provider-error', true],
])('%j with status %s is %s', (message, status, cause, futile) => {
  const fault = faultOfFailedCall({ message, status, label: null, at: 0 });
  expect([fault.cause, fault.futile ?? false]).toEqual([cause, futile]);
});
