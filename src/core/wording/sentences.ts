/** Everything that is said about an agent's verdict, in the tree and on the command line alike. */

import { isHandled } from '../model/decision';
import type { FamilyHead } from '../model/family';
import { openQuestionOf, standingOf } from '../model/standing';
import {
  isDriven,
  lostMail,
  type Agent,
  type Call,
  type Cause,
  type Debt,
} from '../model/vocabulary';
import { contextLabel } from './context';
import {
  CAUSES,
  FAILURES,
  GLYPHS,
  INTERRUPTED,
  ORPHANS,
  REVIVE_IT,
  STATES,
  WAITS,
  type CauseWords,
} from './phrases';
import { countOf, formatDuration, formatNumber, formatTimeLeft, joinParts, oneLine } from './text';

/** What the sentences about time need to know. */
export interface TimeContext {
  now: number;
  quietMinutes: number;
}

export const NO_EVIDENCE = 'Nothing on disk says why.';
const PROBABLY_KILLED = 'Its process left no error behind, so it was probably killed.';
const SHUTDOWN = 'A shutdown cut it off; nobody is known to have stopped it.';
export const NOBODY_NEEDS_YOU = 'No agent needs you.';
export const WAITS_FOR_CHILD = 'waits for a child';
export const GONE = 'That agent no longer exists.';
export const UNTRUSTED = 'Foundling runs no engine until you trust this workspace.';
export const DEMO_IS_FOR_BROWSING = 'This session of the demo is only for browsing.';

export function actionUnavailable(action: string, subject: string): string {
  return `${oneLine(subject)} does not offer "${action}" just now.`;
}

/** A name that the harness made up says nothing, so the agent's job goes first: "compactor ShorelineGarden". */
export function nameOf({ name, job }: Pick<Agent, 'name' | 'job'>): string {
  return oneLine(job === undefined || name.includes(job) ? name : `${job} ${name}`, 1000);
}

/** The badge of an agent's row. A file decoration takes two characters at most. */
export function badgeOf({ state, uncertain, attention }: Agent): string {
  if (attention) return `!${GLYPHS[state]}`;
  return uncertain ? `${GLYPHS[state]}?` : GLYPHS[state];
}

/** The time since its driver died if we saw that, and otherwise since its last change. */
export function ageOf(agent: Agent, { now }: TimeContext): string | null {
  const { changedAt, lostDriverAt, cause } = agent;
  const since = cause === 'died' ? Math.max(changedAt, lostDriverAt) : changedAt;
  return since > 0 ? formatDuration(now - since) : null;
}

function isQuiet(agent: Agent, { now, quietMinutes }: TimeContext): boolean {
  return (
    isDriven(agent) &&
    !agent.wait &&
    quietMinutes > 0 &&
    agent.changedAt > 0 &&
    now - agent.changedAt >= quietMinutes * 60_000
  );
}

/** The few words beside an agent's name, its state or cause first. */
export function summaryOf(agent: Agent, time: TimeContext, fact = factOf(agent)): string {
  const busy = isDriven(agent) && !agent.wait;
  const detail = busy
    ? (quietNote(agent, time) ?? contextLabel(agent.context))
    : ageOf(agent, time);
  // Keep Alive's own countdown is shown in its place.
  const countdown = isHandled(agent.decision) ? null : countdownOf(agent, time);
  return joinParts([fact, countdown ?? detail, agent.dismissed && 'dismissed']);
}

/** The same for an agent whose family is known. */
export function familySummaryOf(family: FamilyHead, time: TimeContext): string {
  return summaryOf(family.agent, time, familyFactOf(family));
}

/** As `factOf`, but the family tells an agent that is done from one that waits for a child. */
export function familyFactOf(family: FamilyHead): string {
  const { agent, alarmsBelow } = family;
  const standing = standingOf(family);
  if (standing === 'waiting-for-child' || (standing === 'finished' && alarmsBelow > 0))
    return WAITS_FOR_CHILD;
  if (standing !== 'finished') return factOf(agent);
  return agent.hidden && agent.newestReply === null ? 'never used' : 'done';
}

export function countdownOf(
  { wait, uncertain, retryAt }: Agent,
  { now }: TimeContext,
): string | null {
  const left = (until: number): string => formatTimeLeft(until - now);
  if (retryAt !== null && retryAt > now) return `lifts in ${left(retryAt)}`;
  if (wait?.until === undefined || uncertain) return null;
  return wait.until > now ? `${left(wait.until)} left` : 'due now';
}

/** Whether one of its countdowns shows seconds, or is about to. */
export function showsSeconds({ wait, retryAt, decision }: Agent, { now }: TimeContext): boolean {
  const ends = [retryAt ?? wait?.until, decision?.kind === 'wait' ? decision.until : null];
  return ends.some((end) => end != null && end > now && end - now < 3 * 60_000);
}

export function quietNote(agent: Agent, time: TimeContext): string | null {
  if (!isQuiet(agent, time)) return null;
  return joinParts([`quiet ${ageOf(agent, time) ?? ''}`, runningCall(agent)?.tool]);
}

function wordsFor(cause: Cause, { fault, stop }: Agent): CauseWords {
  if (cause === 'provider-error') return FAILURES[fault?.failure ?? 'other'];
  return cause === 'stopped' && stop?.by === 'signal' ? INTERRUPTED : CAUSES[cause];
}

/** An agent's cause, wait or state in two or three words. */
export function factOf(agent: Agent): string {
  const { state, uncertain, orphan, cause, wait } = agent;
  if (cause) return wordsFor(cause, agent).fact;
  if (orphan) return CAUSES.died.fact;
  if (uncertain) return 'driver unknown';
  if (wait) return WAITS[wait.kind].fact;
  if (awaitsDriver(agent)) return 'awaits a driver';
  return openQuestionOf(agent) === null ? state : 'asked you';
}

/** Its last model call ended well and work is left, in the moments before that counts as an alarm. */
function awaitsDriver({ state, debt }: Agent): boolean {
  return state === 'resting' && debt !== null;
}

function runningCall({ debt }: Agent): Call | undefined {
  return debt?.shape === 'tool-window' ? debt.calls[0] : undefined;
}

export interface Banner {
  title: string;
  /** The line beneath it. It is empty if there is nothing to add that is particular to this agent. */
  detail: string;
}

/** The banner under an agent that needs attention, or null. Only a death is put down to the driver. */
export function bannerOf(agent: Agent): Banner | null {
  const { attention, orphan, cause, wait, words, debt } = agent;
  if (!attention) return null;
  if (wait && !cause) {
    return {
      title: WAITS[wait.kind].title,
      detail: oneLine(wait.reason ?? wait.call?.input ?? wait.remedy),
    };
  }
  if (cause && cause !== 'died')
    return { title: wordsFor(cause, agent).title, detail: words?.gist ?? remedyOf(agent) ?? '' };
  const title = orphan ? ORPHANS[orphan] : CAUSES.died.title;
  if (!cause && debt?.shape === 'inbox') {
    const remedy = debt.lost ? 'it was lost, so send it again' : 'a message delivers it';
    const detail = `From ${listOf(debt.senders)}; ${remedy}.`;
    return { title, detail: words ? `${detail} ${words.gist}` : detail };
  }
  return { title, detail: words?.gist ?? whatWasCutOff(agent) };
}

/** What tells one silent death from the next: the call that it was in, and a shutdown if there was one. */
function whatWasCutOff(agent: Agent): string {
  const call = runningCall(agent);
  if (!call) return wasShutDown(agent) ? SHUTDOWN : '';
  // JSON is noise in a row, but its first string is usually the file or the task.
  const isJson = call.input.startsWith('{"');
  const input = isJson ? /":"((?:[^"\\]|\\.)+)/.exec(call.input)?.[1] : call.input;
  const text = oneLine(input ? `${call.tool}: ${input}` : call.tool);
  return wasShutDown(agent) ? `${text} (cut off by a shutdown)` : text;
}

function wasShutDown({ stop }: Agent): boolean {
  return stop?.current === true && stop.by === 'shutdown';
}

/** What to do about an alarm, in the few words that fit beside its banner. `remedyOf` says it in full. */
export function stepOf(agent: Agent, time: TimeContext): string | null {
  const { cause, wait, unreachable, failure, revivable, retryAt, decision } = agent;
  if (isHandled(decision)) return null;
  if (wait && !cause) return wait.kind === 'pause' ? 'write to it' : 'answer it';
  if (unreachable) return unreachable.throughParent ? 'revive its parent' : null;
  if (retryAt !== null && retryAt > time.now) return countdownOf(agent, time);
  if (lostMail(agent)) return 'send it again';
  // A limit that has reset, or a budget that has been raised, no longer stands in the way.
  const isLifted = revivable && (failure === 'usage-limit' || cause === 'budget');
  return cause && !isLifted ? wordsFor(cause, agent).step : REVIVE_IT;
}

/** What to say of a death that has no quote. Other causes explain themselves. */
export function textWithoutQuote(agent: Agent): string | null {
  if (agent.words || agent.cause !== 'died') return null;
  return wasShutDown(agent) ? SHUTDOWN : PROBABLY_KILLED;
}

function listOf(names: readonly string[]): string {
  const shown = names.slice(0, 3).map((name) => oneLine(name, 60));
  return names.length > 3 ? `${shown.join(', ')} and ${names.length - 3} more` : shown.join(', ');
}

export function describeCall({ tool, input }: Call): string {
  return input === '' ? oneLine(tool) : `${oneLine(tool)} (${input})`;
}

function describeDebt(debt: Debt): string {
  switch (debt.shape) {
    case 'tool-window':
      return debt.calls.length === 1 && debt.calls[0]
        ? `Its call to ${describeCall(debt.calls[0])} has no result`
        : `Its calls to ${listOf(debt.calls.map(({ tool }) => tool))} have no result`;
    case 'mail':
      return 'The last message to it has no answer';
    case 'reply':
      return 'Its tool calls have ended, but its next reply has not come';
    case 'inbox':
      return `Mail from ${listOf(debt.senders)} ${debt.lost ? 'was never delivered' : 'waits undelivered'}`;
  }
}

/** The verdict in whole sentences. */
export function verdictOf(agent: Agent, time: TimeContext): string {
  return verdictSentencesOf(agent, time).join(' ');
}

export function verdictSentencesOf(agent: Agent, time: TimeContext): string[] {
  const { driver, debt, wait, orphan, cause } = agent;
  const sentences: string[] = [];
  if (cause && cause !== 'died') sentences.push(wordsFor(cause, agent).sentence);
  if (wait) {
    const call = wait.call ? `: ${describeCall(wait.call)}` : '';
    sentences.push(`${WAITS[wait.kind].sentence}${call}.`);
    if (wait.reason) sentences.push(`Reason: ${oneLine(wait.reason, 400).replace(/\.$/, '')}.`);
  } else if (orphan && debt) {
    sentences.push(`${describeDebt(debt)}, and nothing is driving it.`);
  } else if (driver.kind === 'unknown') {
    sentences.push(debt ? `${describeDebt(debt)}.` : 'It has no unfinished work.');
  } else if (!cause && debt && awaitsDriver(agent)) {
    sentences.push(`${describeDebt(debt)}. A driver may yet come for it.`);
  } else if (!cause) {
    const call = isDriven(agent) ? runningCall(agent) : undefined;
    const question = openQuestionOf(agent);
    if (question !== null)
      sentences.push(`It ended its turn on a question: “${oneLine(question, 500)}”`);
    else sentences.push(call ? `It is running ${describeCall(call)}.` : STATES[agent.state]);
  }
  if (driver.kind === 'unknown') {
    sentences.push(
      `Foundling cannot tell whether anything drives it: ${oneLine(driver.why, 400)}.`,
    );
  }
  if (isQuiet(agent, time))
    sentences.push(`It has written nothing for ${ageOf(agent, time) ?? ''}.`);
  return sentences;
}

/** A sentence on what would help the agent, or null if it needs nothing. */
export function remedyOf(agent: Agent): string | null {
  const { cause, orphan, fault, wait, unreachable, relay, failure, messageWontHelp } = agent;
  if (unreachable && (cause ?? orphan)) return unreachable.remedy;
  if (failure === 'usage-limit' && !messageWontHelp) return 'The allowance has reset. Revive it.';
  if (relay && cause === 'died') return 'A message to its root revives it.';
  if (cause === 'died' && agent.words && !fault?.remedy)
    return `${CAUSES.died.remedy} If its log names a fault, mend that first.`;
  if (cause) return fault?.remedy ?? wordsFor(cause, agent).remedy;
  if (lostMail(agent)) return 'What was queued is lost. Send it again.';
  if (orphan) return 'A message delivers it.';
  return wait?.remedy ?? null;
}

export function needYou(count: number): string {
  return `${formatNumber(count)} ${count === 1 ? 'needs' : 'need'} you`;
}

export function childrenNeedYou(count: number): string {
  return `${countOf(count, 'child needs', 'children need')} you`;
}

export function notesOf({ notes, queued, lapsed }: Agent): string[] {
  return [
    ...notes,
    ...(queued > 0 ? [`${countOf(queued, 'message waits', 'messages wait')} undelivered.`] : []),
    ...(lapsed ? ['This is too old to need your attention.'] : []),
  ];
}
