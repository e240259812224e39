import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '../../../src/system/json';

import '../../support/properties';

test('our JSON reader agrees with the standard one', () => {
  fc.assert(
    fc.property(
      fc.json({ stringUnit: 'binary' }),
      (json) => void expect(parseJson(json.padEnd(2000))).toEqual(JSON.parse(json)),
    ),
  );
});

test('brackets inside a string are not nesting, whatever escapes come before them', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('"', '\\', 'a') }), (start) => {
      const value = [start, `${start}${'['.repeat(2000)}`];
      expect(parseJson(JSON.stringify(value))).toEqual(value);
    }),
  );
});
