import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { RECORDINGS, expectReport, expectedOf, unpackRecording } from '../../../support/recordings';
import { World } from '../../../support/world';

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
});
