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

test('lists and objects nest to 500 levels and no further, whatever lies beside them', () => {
  const wrappers = [
    ['[', ']'],
    ['[[],"]]",', ',{}]'],
    ['{"a":', '}'],
    ['{"}":{},"b":', ',"c":[]}'],
  ];
  const levels = fc.array(fc.constantFrom(...wrappers), { minLength: 503, maxLength: 503 });
  const depth = fc.integer({ min: 498, max: 503 });
  fc.assert(
    fc.property(depth, levels, (depth, levels) => {
      let text = '[]';
      for (const [before, after] of levels.slice(0, depth - 1)) text = before + text + after;
      if (depth > 500) expect(() => parseJson(text)).toThrow('nests deeper than 500 levels');
      else expect(JSON.stringify(parseJson(text))).toBe(text);
    }),
    { numRuns: 40 },
  );
});
