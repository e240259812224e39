import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { RECORDINGS, unpackRecording } from '../../../support/recordings';
import { kinds, spendIn } from '../../../support/spend';
import { World } from '../../../support/world';

async function recorded(harness: string, ...roots: string[]) {
  const world = new World();
  unpackRecording(harness, world.home);
  world.roots.push(...roots.map((root) => join(world.home, root)));
  return { home: world.home, ...(await spendIn(world.fleet({ defaultRoots: false }))) };
}

describe.skipIf(!RECORDINGS)('what the real harnesses recorded', () => {
  test("Claude Code's tokens are those that ccusage finds, warm-ups included", async () => {
    const { total } = await recorded('claude', 'home');
    expect(kinds(total)).toEqual([103_173, 2100, 1_650_158, 309_388]);
    expect(total.problems).toEqual([]);
  });
});
