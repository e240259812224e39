import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bigWorkspace } from '../support/big-workspace';
import { inShell } from '../support/shell';
import { World } from '../support/world';

const GIT = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();

test.skipIf(availableParallelism() < 2)(
  'a second thread changes no verdict, not even that of an agent that finishes behind it',
  async () => {
    const world = new World();
    const { ws, ids } = bigWorkspace(join(world.home, 'large'), 2100, 6);
    const [finishing, damaged, , , , , bare, mailed] = ids.map((id) => ws.agent(id));
    writeFileSync(join(damaged.worktree, 'messages/002-big-4.json'), '{');
    rmSync(bare.worktree, { recursive: true });
    writeFileSync(join(mailed.inbox, 'user-001.md'), 'Are you there?');
    // The thread reads the newest agents first. git holds the poller back meanwhile, and then one replies.
    const messages = join(finishing.worktree, 'messages');
    const git = world.program(
      'git',
      `if mkdir "$HOME/once" 2>/dev/null; then
         sleep 5; cp '${messages}/002-big-4.json' '${messages}/004-big-4.json'
       fi
       exec '${GIT}' "$@"`,
    );

    const shared = await inShell(world, 'exec "$@" status --json --verbose --root large');
    expect(shared.stderr).toMatch(/a second thread read [1-9]/);
    rmSync(git);
    const alone = Object.values(await world.verdicts({ roots: [ws.path] }));
    const facts = ({ id, name, state, orphan, cause, context }: any) =>
      [id, { name, state, orphan, cause, percent: context.percent }] as const;
    const verdicts = new Map<string, object>(JSON.parse(shared.stdout).agents.map(facts));
    expect(verdicts.get(finishing.id)).toMatchObject({ state: 'resting', orphan: null });
    expect(verdicts.get(damaged.id)).toMatchObject({ cause: 'unreadable' });
    expect(verdicts.get(mailed.id)).toMatchObject({ orphan: 'inbox' });
    expect(verdicts).toEqual(new Map(alone.map(facts)));
  },
);
