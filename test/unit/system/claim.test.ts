import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fileNameFor, tryClaim } from '../../../src/system/claim';
import { scratch } from '../../support/world';

test('a key has one owner at a time, and leaves nothing behind', () => {
  const folder = scratch();
  const first = tryClaim(folder, 'a');
  expect(tryClaim(folder, 'a')).toBeNull();
  tryClaim(folder, 'b')!.release();
  first!.release();
  tryClaim(folder, 'a')!.release();
  expect(readdirSync(folder)).toEqual([]);
});

test("a dead process's claim is taken over", () => {
  const folder = scratch();
  const claim = join(folder, `${fileNameFor('a')}.claim`);
  mkdirSync(claim);
  writeFileSync(join(claim, `${spawnSync('true').pid}_${Date.now()}_x`), '');
  expect(tryClaim(folder, 'a')).not.toBeNull();
});
