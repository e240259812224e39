import { execFile } from 'node:child_process';
import { linkSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { bundleOf } from '../support/bundle';
import { asked } from '../support/litany';
import { World } from '../support/world';

const AGENTS = 40;
const LARGE = 'x'.repeat(6_000_000);

test.each(['with', 'without'])(
  '480 MB of newest entries are read in turns, in a 128 MB heap, %s worktrees',
  async (worktrees) => {
    const world = new World();
    const ws = world.workspace();
    const first = asked(ws, 'large');
    first.entry(
      'big',
      'json',
      JSON.stringify([
        { type: 'text', text: LARGE },
        { type: 'tool_use', id: 't1', input: LARGE.slice(0, 99_999) },
      ]),
    );
    first.toolResult('t1', LARGE).mail(LARGE);
    // The rest share its commit and its files, which keeps the disk out of it.
    for (let index = 1; index < AGENTS; index++) {
      const twin = ws.agent(`twin-${index}`);
      ws.repository.git(['update-ref', `refs/heads/${twin.branch}`, first.tip()]);
      mkdirSync(twin.transcript.path, { recursive: true });
      for (const { file } of first.transcript.entries())
        linkSync(join(first.transcript.path, file), join(twin.transcript.path, file));
    }
    if (worktrees === 'without') rmSync(join(ws.path, 'agents'), { recursive: true });

    const reader = bundleOf('test/stress/watch-large.ts');
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['--max-old-space-size=128', '--expose-gc', reader, ws.path],
      { env: world.env },
    );
    const { debts, keptMb, longestShare } = JSON.parse(stdout);
    expect(debts).toEqual(Array(AGENTS).fill('mail'));
    expect(keptMb).toBeLessThan(30);
    expect(longestShare).toBeLessThan(0.5);
  },
  120_000,
);
