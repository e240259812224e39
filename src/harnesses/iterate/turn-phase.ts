/**
 * The phase of an agent's turn at a given time. With no lock to see, a driver counts as gone once
 * it is late.
 */

import type { Debt } from '../../core/model/vocabulary';
import type { AgentFold, Script } from './fold';

/** iterate restarts a dead processor after about 10 s, so nothing is late before this. */
export const LATE_AFTER_MS = 30_000;
const BIRTH_HOLD_MS = 60_000;
/** In B a running script holds the next turn back for this long. */
const SCRIPT_HOLD_MS = 20_000;
/** A debounce this long is a wait that a person would notice. */
const NOTICEABLE_MS = 5000;

export type TurnPhase =
  | { kind: 'streaming' | 'compacting' | 'paused' | 'idle' }
  /** Nothing is late yet. */
  | { kind: 'working'; debt: Debt }
  /** In a debounce window. These names are part of what a dismissal stores. */
  | { kind: 'held'; until: number }
  | { kind: 'late'; debt: Debt };

export function turnPhaseOf(fold: AgentFold, now: number): TurnPhase {
  const { loop, config, unreportedAt, compactedAt } = fold;
  const { open, pending, pause, queuedMail } = loop;
  if (fold.deleted) return { kind: 'idle' };
  const scripts = [...fold.scripts.values()];
  const running = scripts.filter(({ expiresAt }) => now <= expiresAt + LATE_AFTER_MS);
  const debt: Debt = { shape: loop.answers };
  const lateAfter = (due: number, owed: Debt = debt): TurnPhase => {
    if (now <= Math.max(due, compactedAt ?? 0) + LATE_AFTER_MS)
      return { kind: 'working', debt: owed };
    if (isCompacting(fold, now)) return { kind: 'compacting' };
    return { kind: 'late', debt: scripts.length > running.length ? scriptDebt(scripts) : owed };
  };

  if (open)
    return now <= open.expiresAt + LATE_AFTER_MS ? { kind: 'streaming' } : { kind: 'late', debt };
  if (pending && pause) return pending.external ? lateAfter(pending.time) : { kind: 'paused' };
  if (pending) {
    const waitMs = loop.waitMs(config);
    const heldUntil =
      fold.generation === 'B' ? running.map(({ time }) => time + SCRIPT_HOLD_MS) : [];
    const due = Math.max(
      pending.time + waitMs,
      loop.settled?.time ?? 0,
      fold.debounceSetAt,
      ...heldUntil,
    );
    const phase = lateAfter(due);
    if (phase.kind !== 'working' || config.llmRequestDebounceMs < NOTICEABLE_MS) return phase;
    // In A the first message's timer survives later ones, unless a restart loses it.
    const earliest = fold.generation === 'A' && queuedMail ? queuedMail.since + waitMs : due;
    return { kind: 'held', until: now <= earliest ? earliest : due };
  }
  if (running.length > 0) return { kind: 'working', debt: scriptDebt(running) };
  if (scripts.length > 0) return { kind: 'late', debt: scriptDebt(scripts) };
  if (loop.dropped) return { kind: 'late', debt };
  if (unreportedAt !== null) return lateAfter(unreportedAt, { shape: 'reply' });
  return { kind: pause ? 'paused' : 'idle' };
}

function scriptDebt(scripts: readonly Script[]): Debt {
  return {
    since: scripts[0]?.time ?? 0,
    shape: 'tool-window',
    calls: scripts.map(({ id, code }) => ({ id, tool: 'script', input: code })),
  };
}

export function isCompactionDue({ report, config, compactedAt }: AgentFold): boolean {
  if (report?.input == null || report.window === null || compactedAt !== null) return false;
  return report.input + report.output >= config.compactionTriggerFraction * report.window;
}

/**
 * Whether the agent is probably compacting. In A the processor pauses to summarise, and no event
 * marks the start.
 */
export function isCompacting(fold: AgentFold, now: number): boolean {
  return (
    fold.generation === 'A' &&
    isCompactionDue(fold) &&
    now <= (fold.report?.time ?? 0) + fold.config.llmRequestExpiryMs
  );
}

export function isNeverReleased({ unreleased, birth }: AgentFold, now: number): boolean {
  return (
    unreleased && now >= (birth.createdAt ?? birth.heldAt ?? 0) + BIRTH_HOLD_MS + LATE_AFTER_MS
  );
}

export function isUninterpreted(fold: AgentFold, now: number): boolean {
  return (
    fold.unhandledReply !== null &&
    now > fold.unhandledReply.time + LATE_AFTER_MS &&
    !isCompacting(fold, now)
  );
}
