import { isSuspect } from '../model/verdict';
import { isDriven, type Agent } from '../model/vocabulary';
import { bannerOf, factOf, nameOf, type TimeContext } from '../wording/sentences';
import { countOf, joinParts, oneLine } from '../wording/text';

const OLD_ALARM_MS = 7 * 24 * 60 * 60_000;
const NAMES_IN_SUMMARY = 4;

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

export function deservesNotification({ attention, orphan, cause, debt }: Agent): boolean {
  return (
    attention &&
    !(orphan === 'inbox' && cause === null && debt?.shape === 'inbox' && debt.fromStopped)
  );
}

export function isOldAlarm({ changedAt }: { changedAt: number }, { now }: TimeContext): boolean {
  return now - changedAt > OLD_ALARM_MS;
}

export function notificationText(agents: readonly Agent[], sinceLastTime: boolean): string {
  const lead = sinceLastTime ? 'Since you were last here: ' : '';
  const [first] = agents;
  if (first && agents.length === 1) {
    const banner = bannerOf(first);
    return `${lead}${nameOf(first)}: ${banner?.title ?? factOf(first)}. ${banner?.detail ?? ''}`;
  }
  const facts = agents.map(factOf);
  const tally = [...new Set(facts)].map(
    (fact) => `${facts.filter((other) => other === fact).length} ${fact}`,
  );
  const names = agents.slice(0, NAMES_IN_SUMMARY).map(({ name }) => oneLine(name, 40));
  const rest = agents.length > names.length ? ` and ${agents.length - names.length} more` : '';
  return `${lead}${countOf(agents.length, 'agent')} need you (${joinParts(tally)}): ${names.join(', ')}${rest}.`;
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
