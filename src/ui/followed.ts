import type { FleetMirror } from '../core/mirror';
import type { Agent } from '../core/vocabulary';
import { isWithin } from '../system/paths';

function best(agents: Iterable<Agent>, ...scores: ((agent: Agent) => number)[]): Agent | undefined {
  let leader: Agent | undefined;
  for (const agent of agents) {
    const rival = leader;
    const lead = rival
      ? (scores.map((score) => score(agent) - score(rival)).find((gap) => gap !== 0) ?? 0)
      : 1;
    if (lead > 0) leader = agent;
  }
  return leader;
}

/** The agent that the status bar speaks for when none is selected. */
export function followedAgent(
  mirror: FleetMirror,
  activeFile: string | undefined,
): Agent | undefined {
  const recency = ({ changedAt }: Agent): number => changedAt;
  const holders =
    activeFile === undefined
      ? []
      : [...mirror.agents()].filter(
          ({ worktree }) => worktree !== null && isWithin(activeFile, worktree),
        );
  return (
    best(holders, ({ worktree }) => worktree?.length ?? 0, recency) ??
    best(
      mirror.driven.values(),
      ({ context }) => context.percent ?? -1,
      ({ context }) => context.tokens ?? -1,
    ) ??
    best(
      [...mirror.agents()].filter(({ housekeeping }) => !housekeeping),
      recency,
    )
  );
}
