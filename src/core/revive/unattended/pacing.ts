/** When the policy tries an agent again, and when it gives up. */

import { createHash } from 'node:crypto';
import type { GaveUp, GiveUpReason, WaitReason } from '../../model/decision';
import { KIND_OF_REASON } from '../../model/outcome';
import { DAY_MS } from '../../model/settings';
import { recipientReplyOf, targetOf, type CaseFile, type OwnTry } from './case';
import { wasAnswered, type Try } from './ledger';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
/**
 * The wait before each try. The first lets the rest of a family alarm, so that it gets one message.
 * Only an outage gets past the third.
 */
const WAITS_MS = [2500, 30_000, 5 * MINUTE_MS, 10 * MINUTE_MS];
export const LONGEST_WAIT_MS = 15 * MINUTE_MS;
/** A wait is up to this much longer, so that machines which failed together do not retry together. */
const JITTER = 0.2;
/** Added to a provider's reset time, in case its clock is behind ours. */
const AFTER_RESET_MS = 3000;
const TRIES_IN_AN_HOUR = 3;
const TRIES_IN_A_DAY = 6;
const LONGEST_OUTAGE_MS = 12 * HOUR_MS;

export interface Due {
  at: number;
  reason: WaitReason;
}

export function whenDue({ agent, incident, seenAt, tries }: CaseFile, now: number): Due {
  const from = Math.max(seenAt ?? now, tries.at(-1)?.heardAt ?? 0);
  const inARow = tries.filter(({ at, target }) => !target.completed && from - at < HOUR_MS).length;
  const jitter = 1 + JITTER * fractionFor(`${agent.id} ${incident} ${inARow}`);
  const at = from + waitAfter(inARow, jitter);
  const resetAt = (agent.retryAt ?? -Infinity) + Math.round(AFTER_RESET_MS * jitter);
  if (resetAt > at) return { at: resetAt, reason: 'reset' };
  return { at, reason: inARow === 0 ? 'first-try' : 'retry' };
}

/** The wait after this many tries in a row. By default it is the longest that jitter can make it. */
export function waitAfter(tries: number, jitter = 1 + JITTER): number {
  return Math.round(Math.min((WAITS_MS[tries] ?? LONGEST_WAIT_MS) * jitter, LONGEST_WAIT_MS));
}

/** Returns the decision to give up on an agent that has no try in flight, if a limit calls for it. */
export function gaveUpOn(file: CaseFile, now: number): GaveUp | null {
  const tries = file.tries.filter(({ at }) => now - at < DAY_MS);
  const reason = whyGiveUp(file, tries, now);
  const id = tries.at(-1)?.id ?? `outage ${file.incident}`;
  return reason && { kind: 'gave-up', reason, tries: tries.length, id };
}

function whyGiveUp(file: CaseFile, tries: readonly OwnTry[], now: number): GiveUpReason | null {
  const { agent, root, incident } = file;
  const last = tries.at(-1);
  if (last?.outcome && last.target.incident === incident) {
    const kind = KIND_OF_REASON[last.outcome.reason];
    if (kind === 'withheld') return 'withheld';
    const rootIsDone = agent.relay && root && !root.debt && !root.fault;
    if (rootIsDone && (kind === 'revived' || kind === 'sent')) return 'left-by-root';
  }
  if (diedInSameCall(file, tries)) return 'same-call';
  const inOutage = agent.failure === 'outage';
  if (inOutage && now - outageBegan(file, now) >= LONGEST_OUTAGE_MS) return 'long-outage';
  // Earlier deaths do not hold back an outage's tries, which count only towards the cap.
  const counted = tries.filter((one) => !metOutage(one) && (!inOutage || one.trouble === 'outage'));
  if (counted.filter(({ at }) => now - at < HOUR_MS).length >= TRIES_IN_AN_HOUR)
    return 'hourly-limit';
  return counted.length >= TRIES_IN_A_DAY ? 'daily-limit' : null;
}

/** Whether it was revived from this call, made it again in the same turn, and died in it again. */
function diedInSameCall(file: CaseFile, tries: readonly OwnTry[]): boolean {
  const { calls } = targetOf(file);
  if (!calls) return false;
  return tries.some(
    ({ target: { completed, calls: earlier } }) =>
      !completed && earlier?.digest === calls.digest && earlier.since !== calls.since,
  );
}

/** Whether a try retried an outage and got as far as the provider. One that fails here still counts. */
function metOutage(one: Try): boolean {
  return one.trouble === 'outage' && (wasAnswered(one) || one.outcome?.failure !== undefined);
}

/** Any reply since a try ended that try's outage, whoever brought it about. */
function outageBegan(file: CaseFile, now: number): number {
  const { tries, seenAt } = file;
  const reply = recipientReplyOf(file);
  const lastGood = tries.findLastIndex(
    (one) => one.trouble !== 'outage' || one.recipient.reply !== reply || one.target.completed,
  );
  return Math.min(tries[lastGood + 1]?.at ?? now, seenAt ?? now);
}

/** A number from 0 to 1 that looks random, and is the same in every process. */
function fractionFor(seed: string): number {
  return createHash('sha256').update(seed).digest().readUInt32BE() / 2 ** 32;
}
