/** Whom the policy leaves alone. */

import type { Caution, SkipReason } from '../../model/decision';
import type { Agent, Failure } from '../../model/vocabulary';
import type { CaseFile, Findings } from './case';

const HOUR_MS = 60 * 60_000;
/** Evidence older than this, when it is first covered, may be of work that the person has left. */
export const OLDEST_EVIDENCE_MS = 12 * HOUR_MS;
const FURTHEST_RESET_MS = 24 * HOUR_MS;
const PASSING_FAILURES: readonly Failure[] = ['rate-limit', 'outage', 'other', 'usage-limit'];

/** Why an agent's verdict alone rules it out, if it does. One with nothing wrong is not ruled out. */
export function whyRuledOut(agent: Agent): SkipReason | null {
  const { cause, failure, retryAt, wait, fault, debt } = agent;
  if (agent.hidden) return 'hidden';
  if (agent.uncertain) return 'uncertain';
  // A stop counts before it is confirmed too, since it may be that of a dead child's root.
  if (fault?.cause === 'stopped') return 'stopped';
  if (agent.dismissed) return 'dismissed';
  if (wait && !wait.needsNoAttention) return 'waiting';
  if (agent.lapsed) return 'too-old';
  if (cause === null && agent.orphan === null) return null;
  if (failure === 'usage-limit' && retryAt === null) return 'no-reset-time';
  const passes = failure
    ? PASSING_FAILURES.includes(failure)
    : cause === null || cause === 'died' || cause === 'unreported';
  const awaitsReset = failure === 'usage-limit' && !agent.unreachable && !fault?.messageWontHelp;
  if (!passes || !agent.attention || !(agent.revivable || awaitsReset)) return 'needs-mending';
  return cause === null && debt?.shape === 'inbox' && debt.fromStopped ? 'stopped-child' : null;
}

/** Whether an alarm that has not been taken up is too old to be. */
export function isTooOld({ agent, seenAt, tries }: CaseFile, now: number): boolean {
  // A failed try can raise a new alarm and leave the record as old as it was.
  const evidenceAt = Math.max(agent.changedAt, agent.lostDriverAt, tries.at(-1)?.at ?? 0);
  return seenAt === null && now - evidenceAt > OLDEST_EVIDENCE_MS;
}

/** Why an agent is left alone whatever its harness may add, if it is. */
export function whySpared(file: CaseFile, now: number): SkipReason | null {
  const { agent, sighting, seenAt, isNamed } = file;
  const { cause, stop, retryAt } = agent;
  const ruledOut = whyRuledOut(agent);
  if (ruledOut) return ruledOut;
  if (isTooOld(file, now)) return 'too-old';
  if (seenAt !== null && sighting?.cancelled) return 'cancelled';
  if (isNamed) return null;
  if (cause === 'died' && stop?.current && stop.by === 'shutdown' && !stop.byReboot)
    return 'maybe-stopped';
  return retryAt !== null && retryAt - (seenAt ?? now) > FURTHEST_RESET_MS ? 'distant-reset' : null;
}

/** Why an agent is left alone for what was found out about it, if it is. */
export function whySparedByFindings(
  { agent, isNamed }: CaseFile,
  { cautions, obstacle }: Findings,
): SkipReason | null {
  const counting: Caution[] = ['superseded', 'resumes-itself'];
  // A program that exits after a failed model call was not closed by anyone.
  if (!isNamed && agent.failure === null) counting.push('maybe-closed');
  if (!isNamed) counting.push('flags-unseen');
  return counting.find((caution) => cautions.includes(caution)) ?? obstacle;
}
