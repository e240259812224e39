import { minutes } from '../../minutes';
import { usageOf } from '../response';
import type { Workspace } from '../workspace';
import { addTurn, startAgent } from './history';

/** Adds an agent whose next command is held for a person's decision. */
export function addCleanup(workspace: Workspace): void {
  const goal = 'Free some space on the build cache volume. Keep whatever `main` still uses.';
  const agent = startAgent(workspace, { name: 'cleanup', goal, ageMs: minutes(52) });
  addTurn(agent, 51, {
    thinking: 'Measure before deleting anything.',
    command: 'du -sh /var/cache/builds/*',
    output: '38G\t/var/cache/builds/main\n212G\t/var/cache/builds/merged\n',
    tokens: 12_700,
  });
  addTurn(agent, 49, {
    text: 'Most of it belongs to merged branches. I will check that nothing reads those.',
    command: 'find /var/cache/builds/merged -atime -30 | wc -l',
    output: '0\n',
    tokens: 19_100,
  });
  const calls = agent.backdate(minutes(47)).reply({
    text: 'Nothing under `merged/` was read in 30 days. Removing it frees **212 GB**.',
    calls: [{ input: { command: 'rm -r /var/cache/builds/merged' } }],
    usage: usageOf(23_600),
  });
  for (const id of calls) {
    agent.hold({ tool_use_id: id, tool: 'bash', reason: 'deletes files outside the worktree' });
  }
}
