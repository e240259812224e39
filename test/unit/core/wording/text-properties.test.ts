import fc from 'fast-check';
import { expect, test } from 'vitest';
import { plain } from '../../../../src/core/wording/text';

import '../../../support/properties';

test('plain text has no control characters', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: 'binary-ascii' }),
      (text) => void expect(plain(text).replace(/[\n\t]/g, '')).not.toMatch(/\p{Cc}/u),
    ),
  );
});
