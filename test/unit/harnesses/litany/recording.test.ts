import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { RECORDINGS, expectReport, expectedOf, unpackRecording } from '../../../support/recordings';
import { World, byName } from '../../../support/world';

describe.skipIf(!RECORDINGS)('a workspace that the real engine wrote', () => {
  test.each(['with', 'without'])('is judged as expected %s its worktrees', async (worktrees) => {
    const world = new World();
    unpackRecording('litany', world.home);
    if (worktrees === 'without') rmSync(join(world.home, 'orchard/agents'), { recursive: true });
    const { code, out } = await world.cli('status', '--json', '--root', world.home);
    const { agents } = JSON.parse(out);
    const expected = expectedOf('litany');
    expect(code).toBe(1);
    expect(agents).toHaveLength(expected.length);
    for (const entry of expected) {
      expectReport(
        agents.find(({ id }: any) => id === entry.id),
        entry.expect,
        entry.expect.name,
      );
    }
  });

  test('dates a replayed entry by its commit, and a squashed one not at all', async () => {
    const world = new World();
    unpackRecording('litany', world.home);
    const fleet = world.fleet({ roots: [world.home] });
    await fleet.settle();
    const { source, id } = byName(fleet).medlar;
    const { entries } = await fleet.source(source).history.inspect(id);
    const at = (wanted: number) => entries.find(({ position }) => position === wanted);
    expect([at(6)?.time, at(10)?.time]).toEqual([null, Date.parse('2026-12-25T11:48:38Z')]);
    expect(at(5.5)?.blocks).toHaveLength(1);
  });
});
