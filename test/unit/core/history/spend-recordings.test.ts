import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { addSpends } from '../../../../src/core/model/spend';
import { RECORDINGS, unpackRecording } from '../../../support/recordings';
import { kinds, spendIn } from '../../../support/spend';
import { World } from '../../../support/world';

async function recorded(harness: string, ...roots: string[]) {
  const world = new World();
  unpackRecording(harness, world.home);
  world.roots.push(...roots.map((root) => join(world.home, root)));
  return spendIn(world.fleet({ defaultRoots: false }));
}

describe.skipIf(!RECORDINGS)('what the real harnesses recorded', () => {
  test("Claude Code's tokens are those that ccusage finds, warm-ups included", async () => {
    const { total } = await recorded('claude', 'home');
    expect(kinds(total)).toEqual([103_173, 2100, 1_650_158, 309_388]);
    expect(total.problems).toEqual([]);
  });

  test("Claude Code's own cost is kept whole, and a killed process's calls are not in it", async () => {
    const { byId, total } = await recorded('claude', 'home');
    const family = (prefix: string) =>
      addSpends(
        Object.entries(byId).flatMap(([id, spend]) => (id.startsWith(prefix) ? spend : [])),
      );
    // The last `totalCostUSD` of each: one with a title call, one with a subagent, and one that was resumed.
    expect(family('31321492').total).toMatchObject({
      cost: expect.closeTo(0.018032, 6),
      unpriced: [],
    });
    expect(family('18a10cb9').total).toMatchObject({
      cost: expect.closeTo(0.0255, 4),
      unpriced: [],
    });
    expect(family('8db1ae6b').total).toMatchObject({
      cost: expect.closeTo(0.0076, 4),
      unpriced: ['claude-sonnet-5-6'],
    });
    expect(total.unpriced).toEqual(['claude-opus-5-6', 'claude-sonnet-5-6']);
  });

  // The figures below were added up by a script that shares nothing with Foundling.

  test("Codex's are its usage records by response, and the last totals of its old rollouts", async () => {
    const { total } = await recorded('codex', 'home');
    expect(kinds(total)).toEqual([806_214 + 48_197, 8716 + 360, 3_224_804 + 192_783, 0]);
  });

  test.each([
    [['home'], [306_598, 10_108, 649_920, 0]],
    [['converted-v3'], [254_161, 9867, 582_080, 0]],
    [['plain'], [7896, 29, 7808, 0]],
    [
      ['home', 'converted-v3'],
      [306_598, 10_108, 649_920, 0],
    ],
  ])("dsh's in %s are its distinct messages and summaries", async (homes, expected) => {
    const { total } = await recorded('dsh', ...homes.map((home) => `dsh/${home}`));
    expect(kinds(total)).toEqual(expected);
  });

  test("litany's are the last figures of every attempt", async () => {
    const { total } = await recorded('litany', 'orchard');
    expect(kinds(total)).toEqual([176_656, 5647, 45_350, 1890]);
  });
});
