/** Tells one alarm from another. These strings are stored, so their form must not change. */

import { isSuspect } from '../model/verdict';
import { isDriven, type Agent } from '../model/vocabulary';
import { onlyWaits } from './urgency';

/** Identifies an alarm, so that it is told once. More mail for the same orphan does not change it. */
export function incidentOf(agent: Agent): string {
  return withRun(identityOf(agent), agent);
}

/** Identifies what there is to tell of an alarm. Keep Alive's giving up is news, even on one that was told. */
export function noticeOf(agent: Agent): string {
  const { decision } = agent;
  return incidentOf(agent) + (decision?.kind === 'gave-up' ? `\ngave up ${decision.id}` : '');
}

/** Identifies an alarm and all its evidence, so that a dismissal ends when anything changes. */
export function fingerprintOf(agent: Agent): string {
  return withRun(`${identityOf(agent)},${agent.revision}`, agent);
}

function identityOf({ orphan, cause, wait, newestEntry }: Agent): string {
  return [cause ?? orphan, wait?.kind, wait?.call?.id, newestEntry].join();
}

/**
 * Adds the driver's run, which makes a second death at the same entry a new alarm. A wait is left
 * without it, since asking about a held call again starts a run and changes nothing.
 */
function withRun(identity: string, agent: Agent): string {
  return onlyWaits(agent) ? identity : `${identity}\n${agent.newestRun ?? ''}`;
}

/**
 * Whether a stored incident or fingerprint matches the present one. What release 0.1.0 stored has
 * no run, and may say `refused` for what is now a `provider-error`, or the other way round.
 */
export function isSameAlarm(stored: string | undefined, present: string): boolean {
  if (stored === undefined || stored.includes('\n')) return stored === present;
  const normalise = (text: string): string => text.replaceAll('refused', 'provider-error');
  return normalise(stored) === normalise(present.replace(/\n[^\n]*$/, ''));
}

/** Whether a driver is at work on the agent again, which ends whatever was told or dismissed. */
export function hasRecovered(agent: Agent): boolean {
  return isDriven(agent) && agent.wait === null && !isSuspect(agent);
}
