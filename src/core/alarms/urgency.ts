/** How much each alarm matters. */

import { isHandled } from '../model/decision';
import { isDriven, type Agent } from '../model/vocabulary';

const OLD_ALARM_MS = 7 * 24 * 60 * 60_000;

/** Whether an alarm is worth interrupting for. The result of a child that was stopped on purpose is not. */
export function deservesNotification({ attention, orphan, cause, debt }: Agent): boolean {
  return (
    attention &&
    !(orphan === 'inbox' && cause === null && debt?.shape === 'inbox' && debt.fromStopped)
  );
}

/** Whether to tell the person of an alarm. Not while Keep Alive handles it, or once they have cancelled that. */
export function shouldBeTold(agent: Agent): boolean {
  const { decision } = agent;
  const isCancelled = decision?.kind === 'skip' && decision.reason === 'cancelled';
  return deservesNotification(agent) && !isHandled(decision) && !isCancelled;
}

/** Whether an alarm has stood for over a week, so that the person has probably left it on purpose. */
export function isOldAlarm(
  { changedAt }: { changedAt: number },
  { now }: { now: number },
): boolean {
  return now - changedAt > OLD_ALARM_MS;
}

/** Sorts agents that need attention first, then driven ones, then by their last change. */
export function byUrgency(a: Agent, b: Agent): number {
  return (
    Number(b.attention) - Number(a.attention) ||
    Number(isDriven(b)) - Number(isDriven(a)) ||
    b.changedAt - a.changedAt ||
    a.key.localeCompare(b.key)
  );
}

/** Whether the agent waits for the person, with nothing having gone wrong. */
export function onlyWaits({ wait, cause }: Agent): boolean {
  return wait !== null && cause === null;
}
