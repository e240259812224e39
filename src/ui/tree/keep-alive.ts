/** What the view and the inspector show and offer of Keep Alive. */

import { isHandled } from '../../core/model/decision';
import { membersOf, type Family } from '../../core/model/family';
import { scopeKey, type Cover, type Scope } from '../../core/model/keep-alive';
import { agentKey, type Agent } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { decisionSentence } from '../../core/wording/decisions';
import { COVERS } from '../../core/wording/keep-alive';
import { remedyOf, type TimeContext } from '../../core/wording/sentences';
import { joinSentences, oneLine } from '../../core/wording/text';

/** Whether the agent has an alarm that Keep Alive is not handling. */
export function needsYou({ attention, decision }: Agent): boolean {
  return attention && !isHandled(decision);
}

/** Counts such agents in sorted families. It stops at the first family that has no alarm. */
export function countNeedingYou(families: readonly Family[]): number {
  const firstCalm = families.findIndex(({ rank }) => rank > 0);
  const members = membersOf(firstCalm === -1 ? families : families.slice(0, firstCalm));
  return [...members].filter(({ family }) => needsYou(family.agent)).length;
}

/** Whether the agent waits for a revival, which can still be cancelled or sent early. */
export function isScheduled({ decision }: Agent): boolean {
  return decision?.kind === 'wait';
}

/**
 * Whether turning Keep Alive on would change anything. An agent gains by being named even within a
 * wider choice, and naming it again ends a give-up.
 */
export function canTurnOn(scope: Scope, mirror: FleetMirror): boolean {
  const source = mirror.sources.find(({ location }) => location === scope.source);
  // The demo's server has a new address in each window, so a choice for it would be left behind.
  if (!source?.harness || (source.demo && source.remote)) return false;
  const cover = mirror.coverOf(scope);
  if (scope.kind !== 'agent') return cover === null || cover === 'watcher';
  const decision = mirror.agent(agentKey(scope.source, scope.id))?.decision;
  return cover !== 'agent' || decision?.kind === 'gave-up';
}

/** The words on the row for which a choice was made. The rows that it includes do not repeat them. */
export function coverLabel(scope: Scope, mirror: FleetMirror): string | null {
  const choice = mirror.keepAlive.scopes.get(scopeKey(scope));
  if (choice !== undefined) return choice ? 'kept alive' : 'not kept alive';
  return scope.kind === 'source' && mirror.coverOf(scope) ? 'kept alive by watch' : null;
}

/** Says in whole sentences what keeps the agent alive, and what comes next. */
export function describeKeepAlive(
  { decision }: Agent,
  cover: Cover | null,
  { now }: TimeContext,
): string | null {
  return joinSentences([cover && COVERS[cover], decision && decisionSentence(decision, now)]);
}

/** What the person could do for the agent. There is nothing while Keep Alive handles it. */
export function adviceFor(agent: Agent): string | null {
  return isHandled(agent.decision) ? null : remedyOf(agent);
}

/** What stands above the rows while Keep Alive revives nothing. */
export function keepAliveNotice({ keepAlive, sources }: FleetMirror): string | null {
  // Any message takes the place of the welcome text, which an empty view needs more.
  if (sources.length === 0) return null;
  const { paused, problem } = keepAlive;
  if (problem !== null) return `Keep Alive is out of action. ${oneLine(problem, 1000)}`;
  return paused ? 'Keep Alive is paused.' : null;
}
