import { bannerOf, factOf, nameOf, type Moment } from './sentences';
import { countOf, joinParts, oneLine } from './text';
import { isDriven, type Agent } from './vocabulary';

const OLD_ALARM_MS = 7 * 24 * 60 * 60_000;
const NAMES_IN_SUMMARY = 4;

/** Differs for a new alarm, but not for more mail to an old one. */
export function incidentOf({ orphan, cause, wait, newestEntry }: Agent): string {
  return [cause ?? orphan, wait?.kind, wait?.call?.id, newestEntry].join();
}

/** Differs whenever an alarm's evidence does. */
export function fingerprintOf(agent: Agent): string {
  return `${incidentOf(agent)},${agent.revision}`;
}

export function deservesNotice({ attention, orphan, cause, debt }: Agent): boolean {
  return (
    attention &&
    !(orphan === 'inbox' && cause === null && debt?.shape === 'inbox' && debt.fromStopped)
  );
}

export function isOldAlarm({ changedAt }: { changedAt: number }, { now }: Moment): boolean {
  return now - changedAt > OLD_ALARM_MS;
}

export function alarmNotice(agents: readonly Agent[], sinceLastTime: boolean): string {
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
