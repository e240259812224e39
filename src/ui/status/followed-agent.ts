import type { Agent } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { isWithin } from '../../system/paths';

/** Those that score null are out of the running. */
function best(agents: Iterable<Agent>, score: (agent: Agent) => number | null): Agent | undefined {
  let leader: Agent | undefined;
  let lead = -Infinity;
  for (const agent of agents) {
    const points = score(agent) ?? -Infinity;
    if (points > lead) [leader, lead] = [agent, points];
  }
  return leader;
}

/** The agent that the status bar speaks for when none is selected. */
export function followedAgent(
  mirror: FleetMirror,
  activeFile: string | undefined,
): Agent | undefined {
  const holder =
    activeFile === undefined
      ? undefined
      : best(mirror.agents(), ({ worktree, changedAt }) =>
          worktree !== null && isWithin(activeFile, worktree) ? changedAt : null,
        );
  return (
    holder ??
    // One with a percent outranks any that has only a token count.
    best(
      mirror.driven.values(),
      ({ context }) => context.percent ?? -1 / (1 + (context.tokens ?? 0)),
    ) ??
    best(mirror.agents(), ({ housekeeping, changedAt }) => (housekeeping ? null : changedAt))
  );
}
