/** Finds the agents that one trouble at a provider has stopped, so that they can share a row. */

import { isOldAlarm } from '../../core/alarms/urgency';
import { alarmsIn, membersOf, type Family } from '../../core/model/family';
import type { Agent, Failure } from '../../core/model/vocabulary';
import type { TimeContext } from '../../core/wording/sentences';

/** Two agents with the same trouble are still easy to take in, and each keeps its own quote in view. */
const LEAST_SHARING = 3;
const SHARED_FAILURES: readonly Failure[] = ['rate-limit', 'usage-limit', 'outage', 'credit'];

function troubleOf({ attention, cause, failure }: Agent): string | null {
  if (!attention) return null;
  if (cause === 'refused') return cause;
  return failure !== null && SHARED_FAILURES.includes(failure) ? failure : null;
}

/** Groups sorted siblings by the trouble that they share. One with another alarm below it stays in view. */
export function outagesAmong(
  families: readonly Family[],
  time: TimeContext,
): [trouble: string, Family[]][] {
  const groups = new Map<string, Family[]>();
  for (const family of families) {
    if (alarmsIn(family) === 0) break;
    const trouble = troubleOf(family.agent);
    if (trouble === null || isOldAlarm(family, time)) continue;
    if (alarmingIn([family]).some((agent) => troubleOf(agent) !== trouble)) continue;
    if (!groups.has(trouble)) groups.set(trouble, []);
    groups.get(trouble)?.push(family);
  }
  return [...groups].filter(([, members]) => members.length >= LEAST_SHARING);
}

export function alarmingIn(families: readonly Family[]): Agent[] {
  return [...membersOf(families)].flatMap(({ family: { agent } }) =>
    agent.attention ? agent : [],
  );
}
