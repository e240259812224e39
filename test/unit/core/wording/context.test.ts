import { expect, test } from 'vitest';
import { contextOf } from '../../../../src/core/model/context';
import { contextSentence } from '../../../../src/core/wording/context';

test("a harness's own percent is never set beside a fraction that gives another", () => {
  const usage = { model: 'm', tokens: 23_785, window: 32_000, compactAt: null };
  expect(contextSentence(contextOf(usage, {}))).toBe('Context: 74%, 23,785 of 32,000 tokens on m.');
  expect(contextSentence(contextOf({ ...usage, percent: 45 }, {}))).toBe(
    'Context: 45% of 32,000 tokens on m, as its harness counts. Its last prompt had 23,785.',
  );
});
