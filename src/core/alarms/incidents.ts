import { isSuspect } from '../model/verdict';
import { isDriven, type Agent } from '../model/vocabulary';
import { onlyWaits } from './urgency';

/** Differs for a new alarm, but not for more mail to an old one. */
export function incidentOf(agent: Agent): string {
  return withRun(plainIncidentOf(agent), agent);
}

/** Differs whenever an alarm's evidence does. */
export function fingerprintOf(agent: Agent): string {
  return withRun(`${plainIncidentOf(agent)},${agent.revision}`, agent);
}

function plainIncidentOf({ orphan, cause, wait, newestEntry }: Agent): string {
  return [cause ?? orphan, wait?.kind, wait?.call?.id, newestEntry].join();
}

/** A second death at the same entry is a new alarm. A wait that was asked about again is not. */
function withRun(mark: string, agent: Agent): string {
  return onlyWaits(agent) ? mark : `${mark}\n${agent.newestRun ?? ''}`;
}

/**
 * Whether a stored incident or fingerprint names the present one. Release 0.1.0 stored no run,
 * and drew the line between `refused` and `provider-error` elsewhere.
 */
export function isSameAlarm(stored: string | undefined, present: string): boolean {
  if (stored === undefined || stored.includes('\n')) return stored === present;
  const blur = (mark: string): string => mark.replaceAll('refused', 'provider-error');
  return blur(stored) === blur(present.replace(/\n[^\n]*$/, ''));
}

/** Stored in place of an incident while a window puts this run's questions to the person itself. */
export function askedMarkOf({ newestRun }: Agent): string {
  return `asked\n${newestRun ?? ''}`;
}

/** `told` is what is stored for the agent. */
export function isUntold(agent: Agent, told: string | undefined): boolean {
  if (agent.wait?.kind === 'approval' && told === askedMarkOf(agent)) return false;
  return !isSameAlarm(told, incidentOf(agent));
}

/** A driver is at work on it, so whatever was told or dismissed is over. */
export function hasRecovered(agent: Agent): boolean {
  return isDriven(agent) && agent.wait === null && !isSuspect(agent);
}
