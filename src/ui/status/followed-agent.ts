import type { Agent } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { isWithin } from '../../system/paths';

/** Returns the agent with the highest score, skipping those that score null. */
function maxBy(agents: Iterable<Agent>, score: (agent: Agent) => number | null): Agent | undefined {
  let best: Agent | undefined;
  let bestScore = -Infinity;
  for (const agent of agents) {
    const points = score(agent) ?? -Infinity;
    if (points > bestScore) [best, bestScore] = [agent, points];
  }
  return best;
}

/** Returns the agent that the status bar shows when none is selected. */
export function followedAgent(
  mirror: FleetMirror,
  activeFile: string | undefined,
): Agent | undefined {
  const worktreeOwner =
    activeFile === undefined
      ? undefined
      : maxBy(mirror.agents(), ({ worktree, changedAt }) =>
          worktree !== null && isWithin(activeFile, worktree) ? changedAt : null,
        );
  return (
    worktreeOwner ??
    // One with a percent outranks any that has only a token count.
    maxBy(
      mirror.driven.values(),
      ({ context }) => context.percent ?? -1 / (1 + (context.tokens ?? 0)),
    ) ??
    maxBy(mirror.agents(), ({ housekeeping, changedAt }) => (housekeeping ? null : changedAt))
  );
}
