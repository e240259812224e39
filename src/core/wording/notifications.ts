import type { Agent } from '../model/vocabulary';
import { bannerOf, factOf, nameOf } from './sentences';
import { countOf, joinParts, oneLine } from './text';

const NAMES_IN_SUMMARY = 4;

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
