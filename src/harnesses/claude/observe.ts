/** Puts a session in the common vocabulary. */

import { RESUME_IN_TERMINAL, STOP } from '../../core/model/actions';
import type { Debt, Driver, Fault, Observation, Wait } from '../../core/model/vocabulary';
import { oneLine } from '../../core/wording/text';
import { observationOf } from '../kit/observation';
import type { Lookup } from '../kit/poller';
import { faultOfFailedCall, type FailedCall } from '../kit/provider-errors/classify';
import type { ClaudeSession, SessionFold } from './fold';
import { partsOf } from './layout';
import { isIdle, type ClaudeLiveness } from './liveness';
import type { Holder } from './registry';
import { isSettled, metaOf } from './subagents';
import type { Turn } from './turn';
import { ASK_CLAUDE, type Windows } from './windows';

const STOPPED: Fault = { cause: 'stopped' };
const OVER_BUDGET: Fault = {
  cause: 'budget',
  remedy: 'It reached its --max-turns or --max-budget-usd. Resume it in a terminal, or revive it.',
};

export interface SessionContext {
  liveness: ClaudeLiveness;
  windows: Windows;
  lookup: Lookup<SessionFold>;
}

type Standing = Pick<Observation, 'driver' | 'endedCleanly' | 'debt' | 'wait' | 'fault'>;

export function observe(session: ClaudeSession, context: SessionContext): Observation {
  const { id, fold } = session;
  const { liveness, windows, lookup } = context;
  const { turn } = fold;
  const { root: rootId, agent } = partsOf(id);
  const root = agent === null ? fold : lookup(rootId)?.fold;
  const [holder] = liveness.holdersOf(rootId);
  const standing =
    agent === null
      ? standingOf(fold, fold, holder, liveness)
      : childStanding(fold, root, holder, context);
  const { driver, fault } = standing;
  const usage = windows.usageOf(fold);
  const folders = root ?? fold;
  const title = agent === null ? (fold.customTitle ?? fold.aiTitle) : metaOf(fold).description;
  const canStop = agent === null && driver.kind === 'alive' && holder?.mode !== 'other';
  const canOpen =
    agent === null && turn.continuedIn === null && (!holder || holder.mode === 'background');
  return observationOf(session, {
    ...standing,
    name: title ?? (oneLine(fold.goal ?? '', 80) || id),
    parent: agent === null ? null : (lookup(metaOf(fold).parentId)?.id ?? root?.id ?? null),
    goal: fold.goal,
    unreachable: whyUnreachable(root),
    relay: agent !== null && root ? { root: rootId, reference: agent } : undefined,
    lapses: true,
    revision: [fold.newestEntry, turn.queue.at(-1)?.at].join(),
    newestEntry: fold.newestEntry,
    newestReply: fold.newestReply,
    // A transcript does not mark its drivers, but each one that runs adds an entry.
    newestRun: fold.newestEntry,
    stop: fault === STOPPED ? { at: fold.changedAt, by: 'decision', current: true } : null,
    queued: turn.queue.length,
    usage,
    worktree: (agent === null ? fold.relocatedTo : null) ?? fold.cwd,
    project: folders.cwd ?? '',
    hidden: fold.newestEntry === null && turn.queue.length === 0 && driver.kind !== 'alive',
    actions: [
      canStop && STOP,
      canOpen && RESUME_IN_TERMINAL,
      usage.model !== null && usage.window === null && ASK_CLAUDE,
    ].filter((action) => action !== false),
    notes: [
      agent === null && holder && driver.kind === 'gone' && `It is open in process ${holder.pid}.`,
      turn.continuedIn !== null && `It went on in the background, as ${turn.continuedIn}.`,
      turn.retry !== null && `A model call failed and was being tried again: ${turn.retry}`,
      !holder &&
        turn.queue.length > 0 &&
        'A resume does not deliver what was queued. Send it again.',
    ].filter((note) => typeof note === 'string'),
  });
}

/** Judges a session, or a subagent that is not settled. `holder` is the process that it runs in. */
function standingOf(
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

function childStanding(
  child: SessionFold,
  root: SessionFold | undefined,
  holder: Holder | undefined,
  { liveness, lookup }: SessionContext,
): Standing {
  const { endedCleanly } = child.turn;
  if (
    endedCleanly ||
    (root && (root.turn.continuedIn !== null || isSettled(child, root, lookup)))
  ) {
    const fault = endedCleanly ? null : STOPPED;
    return { driver: { kind: 'gone' }, endedCleanly, debt: null, wait: null, fault };
  }
  // A later process does not take up the subagents of an earlier one.
  const isItsOwn = holder !== undefined && child.changedAt >= holder.startedAt;
  return standingOf(child, root ?? child, isItsOwn ? holder : undefined, liveness);
}

/** Where the registry does not tell, as in old releases or under a menu, the transcript does. */
function isStepping(holder: Holder, turn: Turn): boolean {
  if (holder.status === 'busy' || isAsking(holder)) return true;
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
    remedy:
      mode === 'background'
        ? 'Resume it in a terminal, and answer it there.'
        : 'Answer it where Claude Code is running.',
  };
}

function inboxOf({ queue, endedCleanly, continuedIn }: Turn): Debt | null {
  const isOwed = endedCleanly && continuedIn === null && queue.length > 0;
  return isOwed ? { shape: 'inbox', senders: ['user'], fromStopped: false } : null;
}

/** Returns what ended a turn, where its newest entry says so. */
function endingOf({ error, last, continuedIn }: Turn): Fault | null {
  if (continuedIn !== null) return null;
  if (error) return faultOfError(error);
  return last === 'interrupt' ? STOPPED : null;
}

function faultOfError(error: FailedCall): Fault {
  if (error.label === 'authentication_failed') return { cause: 'refused' };
  return error.label === 'max_output_tokens' ? { cause: 'truncated' } : faultOfFailedCall(error);
}

function whyCutOff(turn: Turn, root: SessionFold, liveness: ClaudeLiveness): Fault | null {
  if (liveness.wasStopped(root)) return STOPPED;
  return turn.isOverBudget ? OVER_BUDGET : null;
}

function whyUnreachable(root: SessionFold | undefined): Observation['unreachable'] {
  if (!root) return { remedy: 'The session that started it is gone, so nothing can reach it.' };
  const { continuedIn } = root.turn;
  if (continuedIn === null) return undefined;
  return { remedy: `It went on in the background. Send the message to ${continuedIn} instead.` };
}
