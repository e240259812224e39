import type { Outcome } from '../core/model/outcome';
import type { Agent, LeftoverProcess, SourceStatus } from '../core/model/vocabulary';
import { agentJson, serialise } from '../core/wording/json';

const INDENT = 2;

export function statusJson(
  sources: readonly SourceStatus[],
  agents: readonly Agent[],
  leftovers: ReadonlyMap<string, readonly LeftoverProcess[]>,
): string {
  return serialise(
    {
      sources: sources.map(({ harness, location, problem, gap, note, host }) => ({
        harness,
        location,
        problem,
        gap,
        // A gap is repeated here for scripts written before `gap` existed.
        note: [gap, note].filter(Boolean).join(' ') || null,
        host,
      })),
      agents: agents.map((agent) => agentJson(agent, leftovers.get(agent.key) ?? [])),
    },
    INDENT,
  );
}

export function outcomeJson({ source, id }: Agent, outcome: Outcome): string {
  const { reason, delivery, resumed, failure = null, sentence } = outcome;
  return serialise(
    {
      source,
      id,
      reason,
      delivery,
      resumed: resumed !== undefined,
      failure,
      sentence,
    },
    INDENT,
  );
}
