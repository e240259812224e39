/** Turns the journal's attempts into revivals: one for each death, however many tries it took. */

import { KIND_OF_REASON, type Reason } from './outcome';
import { isDriven, type Agent, type Cause, type Failure } from './vocabulary';

/** What was wrong with an agent when an attempt was made on it. */
export interface Death {
  /** The agent that was down. For a subagent, the attempt itself is filed under its root. */
  key: string;
  /** When its driver was seen to go, or else its last sign of life. Null if it has no date. */
  at: number | null;
  cause: Cause | null;
  failure: Failure | null;
}

/** What the report needs of an attempt in the journal. */
export interface PastAttempt {
  key: string;
  at: number;
  /** The agent's newest reply beforehand. */
  reply: string | null;
  unattended?: boolean;
  reason?: Reason;
  /** When `reason` became known. Older journals lack it. */
  endedAt?: number;
  /** Null for a message to a healthy agent. Older journals lack it. */
  death?: Death | null;
}

export interface Revival extends Omit<Death, 'at'> {
  diedAt: number | null;
  /** When the last attempt was made. */
  triedAt: number;
  /** Null unless the model is known to have answered. */
  revivedAt: number | null;
  attempts: number;
  /** Keep Alive made the last attempt. */
  unattended: boolean;
  /** What came of the last attempt. Null if it was cut short. */
  reason: Reason | null;
}

/** Returns null for an agent that has not died, which one that was stopped has not. */
export function deathOf(agent: Agent): Death | null {
  const { key, debt, wait, fault, changedAt, lostDriverAt } = agent;
  // The fault and debt are used, since a person may act before the alarm is confirmed.
  if (isDriven(agent) || wait || !(debt ?? fault) || fault?.cause === 'stopped') return null;
  return {
    key,
    at: Math.max(changedAt, lostDriverAt) || null,
    cause: fault?.cause ?? (debt?.shape === 'inbox' ? null : 'died'),
    failure: fault?.failure ?? null,
  };
}

/** The revivals that were last tried since then, oldest first. Each agent's attempts must be in order. */
export function revivalsOf(
  attempts: readonly PastAttempt[],
  agents: ReadonlyMap<string, Agent>,
  since: number,
): Revival[] {
  const revivals: Revival[] = [];
  let tries: PastAttempt[] = [];
  for (const [index, attempt] of attempts.entries()) {
    const next = attempts[index + 1]?.key === attempt.key ? attempts[index + 1] : undefined;
    const laterReply = next ? next.reply : agents.get(attempt.key)?.newestReply;
    const hasReplied = laterReply != null && laterReply !== attempt.reply;
    if (isRevival(attempt)) tries.push(attempt);
    if (next && !hasReplied && attempt.reason !== 'answered') continue;
    const [first, last] = [tries[0], tries.at(-1)];
    if (first && last && (last.endedAt ?? last.at) >= since)
      revivals.push({
        key: first.death?.key ?? first.key,
        cause: first.death?.cause ?? null,
        failure: first.death?.failure ?? null,
        diedAt: first.death?.at ?? null,
        triedAt: last.at,
        revivedAt: hasWorked(last, hasReplied) ? (last.endedAt ?? last.at) : null,
        attempts: tries.length,
        unattended: last.unattended === true,
        reason: last.reason ?? null,
      });
    tries = [];
  }
  return revivals.sort((a, b) => a.triedAt - b.triedAt);
}

/** An older journal tells a revival from a plain message only by who made it, or by how it ended. */
function isRevival({ death, unattended, reason }: PastAttempt): boolean {
  return death === undefined ? unattended === true || reason === 'answered' : death !== null;
}

/** An answer can come after we stopped following. One that follows a failed attempt is another's doing. */
function hasWorked({ reason }: PastAttempt, hasReplied: boolean): boolean {
  const kind = reason ? KIND_OF_REASON[reason] : 'unconfirmed';
  return kind === 'revived' || (hasReplied && kind !== 'failed');
}
