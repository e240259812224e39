import type { Decision } from '../model/decision';
import type { Agent } from '../model/vocabulary';
import { decisionSentence } from './decisions';
import { bannerOf, factOf, nameOf, needYou, quietNote, type TimeContext } from './sentences';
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
    const detail = banner?.detail ?? '';
    const start = `${lead}${nameOf(first)}: ${banner?.title ?? factOf(first)}.`;
    if (!first.decision) return `${start} ${detail}`.trim();
    // The detail goes last, since a quote may be long, and may end in anything.
    return `${start} ${decisionSentence(first.decision, Date.now())} ${detail}`.trim();
  }
  const facts = agents.map(factOf);
  const tally = [...new Set(facts)]
    .map((fact) => ({ fact, count: facts.filter((other) => other === fact).length }))
    .sort((a, b) => b.count - a.count)
    .map(({ fact, count }) => `${formatNumber(count)} ${fact}`);
  const summary = `${lead}${countOf(agents.length, 'agent')} need you (${joinParts(tally)}): ${namesOf(agents)}.`;
  return summary + keepAliveTally(agents);
}

/** What the person is told of driven agents that have stopped writing. */
export function quietText(agents: readonly Agent[], time: TimeContext): string {
  const [first] = agents;
  return first && agents.length === 1
    ? `${nameOf(first)} is running, but writes nothing (${quietNote(first, time) ?? 'quiet'}).`
    : `${countOf(agents.length, 'agent')} are running, but write nothing: ${namesOf(agents)}.`;
}

/** The one summary of what Keep Alive has done. `unanswered` have a driver, and no answer yet. */
export function deedsText(revived: readonly Agent[], unanswered: readonly Agent[]): string {
  const list = (agents: readonly Agent[]): string =>
    (agents.length > 1 ? `${countOf(agents.length, 'agent')}: ` : '') + namesOf(agents);
  return [
    revived.length > 0 && `Keep Alive revived ${list(revived)}.`,
    unanswered.length > 0 && `Keep Alive awaits an answer after restarting ${list(unanswered)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function keepAliveTally(agents: readonly Agent[]): string {
  const count = (kind: Decision['kind']): number =>
    agents.filter(({ decision }) => decision?.kind === kind).length;
  const [gaveUp, spared] = [count('gave-up'), count('skip')];
  const parts = [gaveUp > 0 && `gave up on ${gaveUp}`, spared > 0 && `leaves ${spared} alone`];
  return gaveUp + spared === 0 ? '' : ` Keep Alive ${parts.filter(Boolean).join(', and ')}.`;
}

export function namesOf(agents: readonly Agent[]): string {
  const names = agents.slice(0, NAMES_IN_SUMMARY).map((agent) => oneLine(nameOf(agent), 40));
  const rest = agents.length > names.length ? ` and ${agents.length - names.length} more` : '';
  return names.join(', ') + rest;
}
