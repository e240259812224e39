import { expect, test } from 'vitest';
import { gapEntry, pageBefore } from '../../../../../src/harnesses/kit/entries';
import { LoadedEntries } from '../../../../../src/ui/inspector/page/loaded';

const range = (from: number, to: number) => Array.from({ length: to - from }, (_, at) => from + at);
const pageOf = (from: number, to: number, older: number | null) => ({
  entries: range(from, to).map((position) => gapEntry(position, '')),
  older,
});

test.each([
  [
    'by position',
    (length: number, before: number) => {
      const end = Math.min(length, before);
      return pageOf(Math.max(0, end - 50), end, end > 50 ? end - 50 : null);
    },
  ],
  [
    'by checkpoint',
    (length: number, before: number) => {
      const checkpoints = range(0, Math.floor(length / 50) + 1).map((index) => index * 50);
      const { from, to, older } = pageBefore(checkpoints, before);
      return pageOf(from, Math.min(to, length), older);
    },
  ],
])('a followed transcript paged %s stays short, and all of it can be loaded again', (_, read) => {
  const loaded = new LoadedEntries();
  for (let length = 1; length <= 1000; length += 3) {
    loaded.setNewest(read(length, Infinity));
    loaded.keepNewest(120);
    expect(loaded.entries.length).toBeLessThan(170);
  }
  expect(loaded.entries.length).toBeGreaterThanOrEqual(120);
  while (loaded.older !== null) loaded.addOlder(read(1000, loaded.older));
  expect(loaded.entries.map(({ position }) => position)).toEqual(range(0, 1000));
});

test('pages far back stay put as the transcript grows, until they reach its end', () => {
  const loaded = new LoadedEntries();
  const positions = () => loaded.entries.map(({ position }) => position);
  loaded.addNewer({ ...pageOf(100, 150, 100), newer: 150 });
  loaded.setNewest(pageOf(170, 220, 170));
  expect([positions(), loaded.older, loaded.holds(200)]).toEqual([range(100, 150), 100, false]);
  loaded.addNewer({ ...pageOf(140, 220, 140), newer: null });
  loaded.setNewest(pageOf(180, 230, 180));
  expect([positions(), loaded.older]).toEqual([range(100, 230), 100]);
});
