import type { Agent } from '../model/vocabulary';
import { bannerOf, factOf, nameOf, needYou } from './sentences';
import { countOf, formatNumber, joinParts, oneLine } from './text';

const NAMES_IN_SUMMARY = 4;

/** What the person is told at the first sight of a source that has a past. */
export function pastText(label: string, sessions: number, alarms: number, lapsed: number): string {
  const now = alarms > 0 ? needYou(alarms) : 'None needs you';
  const old = lapsed > 0 ? `; ${formatNumber(lapsed)} ended unfinished too long ago to alarm` : '';
  return `Foundling now watches ${oneLine(label)}, with ${countOf(sessions, 'session')}. ${now}${old}.`;
}

/** What the person is told of one new alarm, or of several together. */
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
