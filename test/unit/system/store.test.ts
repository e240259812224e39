import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Store } from '../../../src/system/store';
import { scratch } from '../../support/world';

test('format 1 opens whole, and two windows lose none of each other’s changes', async () => {
  const path = join(scratch(), 'drafts.json');
  writeFileSync(
    path,
    '{"version":1,"entries":{"composer:/srv/orchard#a":"Line one.\\nLine two."}}',
  );
  await Promise.all(
    ['b', 'c'].map((key) => new Store(path).update((entries) => entries.set(key, key))),
  );
  expect(Object.fromEntries(new Store(path).read())).toEqual({
    'composer:/srv/orchard#a': 'Line one.\nLine two.',
    b: 'b',
    c: 'c',
  });
});

test.each([
  ['{"version":2,"entries":{}}', 'its format is 2'],
  ['{"version":1,"entr', 'not valid JSON'],
])('%s is reported and never overwritten', async (text, reason) => {
  const path = join(scratch(), 'drafts.json');
  writeFileSync(path, text);
  await expect(new Store(path).update((entries) => entries.set('a', 'a'))).rejects.toThrow(reason);
  expect(readFileSync(path, 'utf8')).toBe(text);
});
