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

test('plain text keeps every visible character, and nothing that a terminal would act on', () => {
  const visible = fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 5 }),
    fc.constantFrom('\n', '\t', '[31m'),
  );
  const hidden = fc.constantFrom(
    ...['\0', '\x07', '\b', '\x7f', '\x85', '\x9f', '\u202a', '\u202e', '\u2066', '\u2069'],
    ...['\x1b[31m', '\x1b[2J', '\x1b[1;1H'],
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(hidden, visible), { minLength: 1 }), (pairs) => {
      expect(plain(pairs.flat().join(''))).toBe(pairs.map(([, shown]) => shown).join(''));
    }),
  );
});
