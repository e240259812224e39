/** Works out who drives a session, what it is owed, and what its transcript blames. */

import type { Debt, Driver, Fault, Observation, Wait } from '../../core/model/vocabulary';
import type { Lookup } from '../kit/poller';
import { faultOfFailedCall, type FailedCall } from '../kit/provider-errors/classify';
import type { SessionFold } from './fold';
import { isIdle, type ClaudeLiveness } from './liveness';
import type { Holder } from './registry';
import { NOTICE, isSettled } from './subagents';
import { QUEUED_LENGTH, type Turn } from './turn';

const STOPPED: Fault = { cause: 'stopped' };
const OVER_BUDGET: Fault = {
  cause: 'budget',
  remedy: 'It reached its --max-turns or --max-budget-usd. Resume it in a terminal, or revive it.',
};

type Standing = Pick<Observation, 'driver' | 'endedCleanly' | 'debt' | 'wait' | 'fault'>;

/** Judges a session, or a subagent that is not settled. `holder` is the process that it runs in. */
export function standingOf(
  { turn }: SessionFold,
  root: SessionFold,
  holder: Holder | undefined,
  liveness: ClaudeLiveness,
): Standing {
  const { endedCleanly } = turn;
  if (holder && isStepping(holder, turn)) {
    const streaming = turn.isOpen && turn.debt?.shape !== 'tool-window';
    const driver: Driver = { kind: 'alive', streaming, pid: holder.pid };
    const wait = turn === root.turn ? waitOf(holder, turn) : null;
    return { driver, endedCleanly, debt: turn.debt, wait, fault: null };
  }
  // A process at its prompt owes nothing, though it stays there after a failed call too.
  const debt = holder ? null : (turn.debt ?? inboxOf(turn));
  const fault = endingOf(turn) ?? (holder || !turn.debt ? null : whyCutOff(turn, root, liveness));
  const doubt = liveness.doubtAbout(root, debt !== null || fault !== null);
  return { driver: doubt ?? { kind: 'gone' }, endedCleanly, debt, wait: null, fault };
}

export function childStanding(
  child: SessionFold,
  root: SessionFold | undefined,
  holder: Holder | undefined,
  liveness: ClaudeLiveness,
  lookup: Lookup<SessionFold>,
): Standing {
  const { handovers } = liveness;
  const endedCleanly = child.turn.endedCleanly || handovers.hasMoved(child);
  const isAbandoned = root !== undefined && root.turn.continuedIn !== null;
  const isOver = endedCleanly || isAbandoned || child.turn.last === 'interrupt';
  if (isOver || (root && isSettled(child, root, lookup))) {
    const fault = endedCleanly ? null : STOPPED;
    return { driver: { kind: 'gone' }, endedCleanly, debt: null, wait: null, fault };
  }
  const host = holder ?? (root && handovers.heirOf(child, root.id, lookup));
  // A later process has not taken up the subagent of an earlier one until it has written to it.
  const isItsOwn = host !== undefined && child.changedAt >= host.startedAt;
  return standingOf(child, root ?? child, isItsOwn ? host : undefined, liveness);
}

/** Where the registry does not tell, as in old releases or under a menu, the transcript does. */
function isStepping(holder: Holder, turn: Turn): boolean {
  if (holder.status === 'busy' || isAsking(holder)) return true;
  // A dialog at start-up leaves the turn of an earlier process where it was.
  if (holder.status === 'waiting' && turn.steppedAt < holder.startedAt) return false;
  return !isIdle(holder) && turn.isOpen;
}

function isAsking({ status, waitingFor }: Holder): boolean {
  return status === 'waiting' && waitingFor !== 'dialog open';
}

function waitOf(holder: Holder, { debt }: Turn): Wait | null {
  if (!isAsking(holder)) return null;
  const { mode, waitingFor } = holder;
  const calls = debt?.shape === 'tool-window' ? debt.calls : [];
  return {
    kind: waitingFor === 'input needed' ? 'question' : 'approval',
    call: calls[0] ?? null,
    reason: null,
    inTerminal: mode === 'background' || undefined,
    remedy:
      mode === 'background'
        ? 'Resume it in a terminal, and answer it there.'
        : 'Answer it where Claude Code is running.',
  };
}

/** A resume delivers nothing that was queued, so all of it is lost. */
function inboxOf({ queue, endedCleanly, continuedIn }: Turn): Debt | null {
  // An exit stops the background tasks, and queues a notice of that which asks for nothing.
  const isAllStopped = queue.every(
    ({ text }) => text.startsWith(NOTICE) && /<status>(killed|stopped)</.test(text),
  );
  if (!endedCleanly || continuedIn !== null || isAllStopped) return null;
  const senders = queue.map(({ text }) => (text.startsWith(NOTICE) ? 'a background task' : 'user'));
  const lost = queue
    .map(({ text }) => text)
    .filter((text) => text !== '' && text.length < QUEUED_LENGTH && !text.startsWith(NOTICE));
  return { shape: 'inbox', senders: [...new Set(senders)], fromStopped: false, lost };
}

/** Returns what ended a turn, where its newest entry says so. */
export function endingOf({ error, last, continuedIn }: Turn): Fault | null {
  if (continuedIn !== null) return null;
  if (error) return faultOfError(error);
  return last === 'interrupt' ? STOPPED : null;
}

function faultOfError(error: FailedCall): Fault {
  if (error.label === 'authentication_failed') return { cause: 'refused' };
  return error.label === 'max_output_tokens' ? { cause: 'truncated' } : faultOfFailedCall(error);
}

function whyCutOff(turn: Turn, root: SessionFold, liveness: ClaudeLiveness): Fault | null {
  if (turn.haltedBy === 'hook' || liveness.wasStopped(root)) return STOPPED;
  return turn.haltedBy === 'budget' ? OVER_BUDGET : null;
}
