import { pbkdf2 } from 'node:crypto';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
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

test("a later release's file is reported and never overwritten", async () => {
  const path = join(scratch(), 'drafts.json');
  writeFileSync(path, '{"version":2}');
  await expect(new Store(path).update((entries) => entries.set('a', 'a'))).rejects.toThrow(
    'its format is 2',
  );
  expect(readFileSync(path, 'utf8')).toBe('{"version":2}');
});

test.each([
  ['{"version":1,"entr', 'not valid JSON'],
  ['{"version":1,"entries":[]}', 'no entries'],
])('the damaged file %s is reported, and set aside by the next change', async (text, fault) => {
  const folder = scratch();
  const store = new Store(join(folder, 'drafts.json'));
  writeFileSync(store.path, text);
  expect(() => store.read()).toThrow(fault);
  await store.update((entries) => entries.set('a', 'a'));
  expect(readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'))).toEqual([
    '{"version":1,"entries":{"a":"a"}}',
    text,
  ]);
});

test('a write just after listening begins is noticed, however busy the thread pool is', async () => {
  const store = new Store(join(scratch(), 'drafts.json'));
  await store.update((entries) => entries.set('a', 'first'));
  for (let thread = 0; thread < 4; thread++) pbkdf2('', '', 50_000, 32, 'sha256', () => {});
  const listener = vi.fn();
  onTestFinished(store.onChange(listener).dispose);
  writeFileSync(store.path, '{"version":1,"entries":{}}');
  await expect.poll(() => listener.mock.calls.length).toBeGreaterThan(0);
});
