import type { Family } from './family';
import { isDriven, type Agent } from './vocabulary';

/** How an agent stands, in one word for a report or a row. `docs/states.md` defines each. */
export type Standing =
  | 'needs-you'
  | 'uncertain'
  | 'working'
  | 'waiting'
  | 'asked'
  | 'waiting-for-child'
  | 'finished'
  | 'stopped';

/** Takes a `Family`, or an agent with the number of its descendants that are driven. */
export function standingOf({
  agent,
  drivenBelow,
}: Pick<Family, 'agent' | 'drivenBelow'>): Standing {
  if (agent.attention) return 'needs-you';
  if (agent.uncertain) return 'uncertain';
  if (agent.wait) return 'waiting';
  if (isDriven(agent)) return 'working';
  if (agent.state === 'stopped' || agent.orphan !== null || agent.cause !== null) return 'stopped';
  // It has mail, and the grace in which a driver may come for that has not passed.
  if (agent.debt) return 'waiting';
  if (openQuestionOf(agent) !== null) return 'asked';
  return drivenBelow > 0 ? 'waiting-for-child' : 'finished';
}

/** The question that an agent has left for the person. A child's is for its parent to answer. */
export function openQuestionOf({ state, parent, lastWords }: Agent): string | null {
  return state === 'resting' && parent === null ? (lastWords?.question ?? null) : null;
}
