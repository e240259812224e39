/** How much each alarm matters. */

import { isDriven, type Agent } from '../model/vocabulary';
import type { TimeContext } from '../wording/sentences';

const OLD_ALARM_MS = 7 * 24 * 60 * 60_000;

export function deservesNotification({ attention, orphan, cause, debt }: Agent): boolean {
  return (
    attention &&
    !(orphan === 'inbox' && cause === null && debt?.shape === 'inbox' && debt.fromStopped)
  );
}

export function isOldAlarm({ changedAt }: { changedAt: number }, { now }: TimeContext): boolean {
  return now - changedAt > OLD_ALARM_MS;
}

export function byUrgency(a: Agent, b: Agent): number {
  return (
    Number(b.attention) - Number(a.attention) ||
    Number(isDriven(b)) - Number(isDriven(a)) ||
    b.changedAt - a.changedAt ||
    a.key.localeCompare(b.key)
  );
}

/** It needs the person, but nothing has gone wrong. */
export function onlyWaits({ wait, cause }: Agent): boolean {
  return wait !== null && cause === null;
}
