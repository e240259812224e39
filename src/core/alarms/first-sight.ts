/** Sums up a source whose alarms lapse, so that its past is not told as a burst of new deaths. */

import { membersOf } from '../model/family';
import type { Agent, SourceStatus } from '../model/vocabulary';
import type { FleetMirror } from '../monitor/mirror';
import { onlyWaits } from './urgency';

/** What changed this shortly before a source was first seen is news, and is told as usual. */
const NEWS_MS = 60_000;

export interface PastSummary {
  source: SourceStatus;
  sessions: number;
  /** The agents that need attention. */
  alarms: Agent[];
  /** How many more would, if their alarms had not lapsed. */
  lapsed: number;
}

/** The sources that get a summary, once they have been read. */
export function sourcesWithAPast(mirror: FleetMirror): SourceStatus[] {
  return mirror.sources.filter(
    ({ location, reading, demo }) =>
      !reading && !demo && mirror.families(location)[0]?.agent.lapses,
  );
}

/** Whether the agent's alarm, if any, is from before its source was first seen. */
export function isPast(agent: Agent, seenAt: number): boolean {
  return agent.lapses === true && agent.changedAt < seenAt - NEWS_MS && !onlyWaits(agent);
}

/** Returns null for a source that had no session before `seenAt`. */
export function summarisePast(
  mirror: FleetMirror,
  source: SourceStatus,
  seenAt: number,
): PastSummary | null {
  const families = mirror.families(source.location);
  const past = [...membersOf(families)]
    .map(({ family }) => family.agent)
    .filter((agent) => isPast(agent, seenAt));
  if (past.length === 0) return null;
  return {
    source,
    sessions: families.length,
    alarms: past.filter(({ attention }) => attention),
    lapsed: past.filter(({ lapsed }) => lapsed).length,
  };
}
