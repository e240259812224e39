/** Makes each event, with its reason and its sentence. */

import { basename } from 'node:path';
import type { Decision } from '../model/decision';
import type { BlindSpot, FleetEvent } from '../model/event';
import type { OutcomeFacts, OutcomeKind } from '../model/outcome';
import { isDriven, type Agent, type SourceStatus } from '../model/vocabulary';
import { decisionSentence } from './decisions';
import { outcomeOf } from './outcomes';
import { ageOf, bannerOf, describeCall, factOf, nameOf, remedyOf } from './sentences';
import { countOf, oneLine } from './text';

const SHORT_ID_LENGTH = 8;

/** How a dry run words what `decisionSentence` says. */
const WOULD: Record<Decision['kind'], [said: string, instead: string]> = {
  send: ['is reviving it', 'would revive it now'],
  wait: ['will revive', 'would revive'],
  skip: ['leaves it', 'would leave it'],
  'gave-up': ['gave up', 'would give up'],
};

const CLEARED = {
  gone: 'It is no longer listed.',
  dismissed: 'Its alarm was dismissed.',
  lapsed: 'Its alarm is too old to need you.',
  driven: 'A driver is at work on it.',
  uncertain: 'Foundling can no longer tell whether anything drives it.',
  settled: 'It no longer needs you.',
};

/** A revival that has had no answer yet is neither a success nor a failure. */
const EVENT_OF_OUTCOME: Record<OutcomeKind, FleetEvent['event'] | null> = {
  revived: 'revived',
  sent: 'scheduled',
  needless: null,
  withheld: 'revive-failed',
  failed: 'revive-failed',
  unconfirmed: 'revive-failed',
};

/** The end of an id, since ids that begin with a time begin alike. A path is cut between its names. */
export function shortId({ id }: Agent): string {
  const isShort = (text: string): boolean => text.length <= 2 * SHORT_ID_LENGTH;
  return [id, id.slice(id.lastIndexOf('/') + 1)].find(isShort) ?? id.slice(-SHORT_ID_LENGTH);
}

/** Where the agent works, and which it is there: "orchard 1f3a9c02". */
export function handleOf(agent: Agent): string {
  return `${oneLine(basename(agent.project ?? agent.source) || agent.harness, 40)} ${oneLine(shortId(agent))}`;
}

export function subjectOf(agent: Agent): string {
  const handle = handleOf(agent);
  return agent.name === handle ? handle : `${oneLine(nameOf(agent), 60)} (${handle})`;
}

/** An event for a person, in one line. */
export function eventText({ agent, sentence }: FleetEvent): string {
  return (agent ? `${subjectOf(agent)}: ` : '') + oneLine(sentence, 2000);
}

export function readyEvent(sources: number, agents: number, time: number): FleetEvent {
  const sentence =
    sources === 0
      ? 'No agents found yet. Foundling keeps looking.'
      : `Watching ${countOf(agents, 'agent')} in ${countOf(sources, 'source')}.`;
  return { event: 'ready', time, sentence };
}

/** An alarm, with the reason why Keep Alive spares the agent if it does. */
export function alarmEvent(agent: Agent, time: number, dryRun = false): FleetEvent {
  const { cause, orphan, wait, decision } = agent;
  const advice = decision && decision.kind !== 'skip' ? null : remedyOf(agent);
  const spared = decision?.kind === 'skip' ? verdictOn(decision, time, dryRun) : null;
  const sentence = sentencesOf([...troubleOf(agent), advice, spared]);
  return { ...about(agent, time), event: 'alarm', reason: cause ?? orphan ?? wait?.kind, sentence };
}

/** That a revival is coming, or that no more will. */
export function decisionEvent(
  agent: Agent,
  decision: Exclude<Decision, { kind: 'skip' }>,
  time: number,
  dryRun = false,
): FleetEvent {
  const gaveUp = decision.kind === 'gave-up';
  const verdict = verdictOn(decision, time, dryRun);
  return {
    ...about(agent, time),
    event: gaveUp ? 'gave-up' : 'scheduled',
    reason: decision.kind === 'send' ? 'now' : decision.reason,
    sentence: gaveUp ? sentencesOf([verdict, ...troubleOf(agent)]) : verdict,
  };
}

/** `present` is the agent as it is now, if it is still there. */
export function clearedEvent(last: Agent, present: Agent | undefined, time: number): FleetEvent {
  const reason = whyCleared(present);
  return { ...about(present ?? last, time), event: 'cleared', reason, sentence: CLEARED[reason] };
}

export function quietEvent(agent: Agent, time: number): FleetEvent {
  const { debt } = agent;
  const call = debt?.shape === 'tool-window' ? debt.calls[0] : undefined;
  const sentence = sentencesOf([
    `It has a driver, but has written nothing for ${ageOf(agent, { now: time, quietMinutes: 0 }) ?? ''}`,
    call && `It is running ${describeCall(call)}`,
  ]);
  return { ...about(agent, time), event: 'quiet', sentence };
}

/** Returns null for a revival that turned out to be needless. */
export function outcomeEvent(agent: Agent, facts: OutcomeFacts, time: number): FleetEvent | null {
  const { kind, reason, sentence } = outcomeOf('it', facts);
  const event = EVENT_OF_OUTCOME[kind];
  return (
    event && { ...about(agent, time), event, reason, sentence: sentence.replace(/^it /, 'It ') }
  );
}

export function sourceBlindSpot({ location, problem, gap }: SourceStatus): BlindSpot | null {
  if (problem !== null)
    return {
      place: location,
      reason: 'unreadable',
      sentence: `Not watching ${location}: ${problem}`,
    };
  if (gap === null) return null;
  return { place: location, reason: 'gap', sentence: `Not watching all of ${location}: ${gap}` };
}

export function blindEvent({ place, reason, sentence }: BlindSpot, time: number): FleetEvent {
  return { event: 'blind', time, source: place === reason ? undefined : place, reason, sentence };
}

/** That the blind spot at this place is gone. */
export function seesAgainEvent(place: string, time: number): FleetEvent {
  const event = { event: 'ready', time, reason: 'sees-again' } as const;
  if (place === 'monitor') return { ...event, sentence: 'The monitor is running again.' };
  if (place === 'keep-alive') return { ...event, sentence: 'Keep Alive works again.' };
  return { ...event, source: place, sentence: `No longer blind to ${place}.` };
}

function about(agent: Agent, time: number): Pick<FleetEvent, 'time' | 'agent' | 'source'> {
  return { time, agent, source: agent.source };
}

function verdictOn(decision: Decision, now: number, dryRun: boolean): string {
  const sentence = decisionSentence(decision, now);
  return dryRun ? sentence.replace(...WOULD[decision.kind]) : sentence;
}

function troubleOf(agent: Agent): (string | undefined)[] {
  const { title = factOf(agent), detail } = bannerOf(agent) ?? {};
  // A banner with no quote may give the remedy in its place, and that is said separately.
  return [title, detail === remedyOf(agent) ? '' : detail];
}

function sentencesOf(parts: readonly (string | null | undefined)[]): string {
  return parts.flatMap((part) => (part ? part.replace(/(?<![.!?…])$/, '.') : [])).join(' ');
}

function whyCleared(agent: Agent | undefined): keyof typeof CLEARED {
  if (!agent) return 'gone';
  if (agent.dismissed) return 'dismissed';
  if (agent.lapsed) return 'lapsed';
  if (isDriven(agent)) return 'driven';
  return agent.uncertain ? 'uncertain' : 'settled';
}
