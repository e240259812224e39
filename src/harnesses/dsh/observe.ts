/** Puts a session in the common vocabulary. */

import { STOP } from '../../core/model/actions';
import type {
  Debt,
  Fault,
  Observation,
  Stop,
  Unreachable,
  Wait,
} from '../../core/model/vocabulary';
import { ANSWER_COMMANDS } from '../../core/wording/answering';
import { countOf, oneLine } from '../../core/wording/text';
import { observationOf } from '../kit/observation';
import type { Lookup } from '../kit/poller';
import { STALLED_GOAL, UNREADABLE_REMEDY, faultOfTurn } from './faults';
import { isAtRest, type SessionFold } from './fold';
import type { DshSession } from './format';
import type { DshLiveness } from './liveness';
import { REQUEST_ACTIONS } from './request-actions';

export const NO_HOME =
  'Its log is in no dsh home, so only the program that wrote it can go on with it. Run that again.';

const QUESTION_TOOLS = new Set(['ask_user_question', 'exit_plan_mode']);
const ANSWER_HERE = `Use ${ANSWER_COMMANDS}.`;
const ANSWER_ON_PAGE = "Answer it on the host's page.";
const ANSWER_IN_CLIENT =
  'Answer it in the program that drives it. If Foundling revived it, that window or command is asking.';
const ONE_SHOT_REMEDY = 'A one-shot child cannot be revived; revive its parent.';

export interface SessionContext {
  liveness: DshLiveness;
  lookup: Lookup<SessionFold>;
  /** Its parent's id, if that session exists. */
  parent: string | null;
  /** Its log is in a dsh home, where dsh can resume it. */
  hasHome: boolean;
  archived: boolean;
}

/** Who may have a session open without driving it. */
interface Holders {
  /** A process holds its lock. */
  locked: boolean;
  /** It has no lock, and a web host is running. */
  maybeHosted: boolean;
}

/** Returns a session's name. A subagent goes by its label, since it may inherit its parent's title. */
export function nameOf({ fold, id }: DshSession): string {
  const names = [
    fold.header?.subagent ? fold.descriptor?.label : null,
    fold.title,
    fold.goal && oneLine(fold.goal, 80),
  ];
  return names.find((name) => name?.trim()) ?? id;
}

export function observe(session: DshSession, context: SessionContext): Observation {
  const { id, fold } = session;
  const { liveness, lookup, archived } = context;
  const { locks } = liveness;
  const driver = liveness.driverOf(session);
  const driven = driver.kind === 'alive';
  const holders = {
    locked: locks.holderOf(id) !== null,
    maybeHosted: !locks.has(id) && liveness.processes.hosts.length > 0,
  };
  const parent = driven || fold.endedCleanly || !fold.parentId ? undefined : lookup(fold.parentId);
  const parentHasOutcome = parent !== undefined && hasOutcome(parent.fold, id, fold);
  const debt = (parentHasOutcome ? null : turnDebtOf(fold)) ?? inboxDebtOf(fold, lookup);
  const fault = driven ? null : faultOf(fold, debt, parentHasOutcome, holders);
  const neverPrompted = isAtRest(session) && fold.turnEnd === null;
  const canStop = liveness.hostRunning(id) !== undefined && !fold.isOneShot;
  const name = nameOf(session);
  const facts = {
    name,
    namedFromPrompt: name !== id || undefined,
    parent: context.parent,
    goal: fold.goal,
    driver,
    endedCleanly: fold.endedCleanly && fault === null,
    debt,
    wait: driven ? waitOf(fold, answerRemedy(id, liveness)) : null,
    fault,
    unreachable: driven || (!debt && !fault) ? undefined : whyUnreachable(fold, context, holders),
    revision: revisionOf(fold),
    newestEntry: fold.newestMessage === null ? null : String(fold.newestMessage),
    newestReply: fold.replies.newest,
    newestRun: fold.turns > 0 ? String(fold.turns) : null,
    lastWords: fold.replies.lastWords,
    stop: stopOf(fold, parentHasOutcome),
    queued: fold.queued.length,
    usage: fold.meter.usage(),
    worktree: fold.header?.cwd ?? null,
    project: fold.header?.cwd ?? '',
    page: liveness.pageOf(id),
    hidden: !driven && (archived || neverPrompted),
    actions: canStop ? [STOP, ...REQUEST_ACTIONS] : REQUEST_ACTIONS,
    notes: [
      parentHasOutcome && 'It did not finish, and its parent has been told so.',
      fold.resumes > 0 && `Resumed ${countOf(fold.resumes, 'time')}, after a restart or a fork.`,
      archived && 'It is archived.',
    ].filter((note) => note !== false),
  };
  return observationOf(session, facts, UNREADABLE_REMEDY);
}

/** Whether `parent` has been told how the newest turn of the child `id` came out. */
export function hasOutcome(parent: SessionFold, id: string, child: SessionFold): boolean {
  const { settledAt, inBackground, calledAt, hasResults } = parent.delegations;
  if (child.descriptor?.continuable) return (settledAt.get(id) ?? -1) >= child.turnStartedAt;
  // A background job that dies with its host tells nobody, so the parent must have been revived since.
  if (inBackground.has(child.descriptor?.label ?? null))
    return (child.turnOpen ? parent.resumedAt : parent.replies.newestAt) > child.changedAt;
  // No event ties a call to its child, so any open call that is no newer than the child's work may be it.
  const mayAwaitIt = parent.unanswered.length > 0 && calledAt <= child.changedAt;
  return hasResults && !mayAwaitIt;
}

/**
 * Stored dismissals hold this, so its form is fixed. Mail that another agent steers into a turn
 * did not count when they were stored, and so counts only where it is the sole reason to alarm.
 */
function revisionOf(fold: SessionFold): string {
  const { newestMessage, turnOpen, turnEnd, queued, approvals } = fold;
  const counted = queued.filter(({ kind, steers }) => !(steers && kind.endsWith('-message')));
  const newestMail = counted.at(-1) ?? (fold.endedCleanly ? queued.at(-1) : undefined);
  return [newestMessage, turnOpen, turnEnd?.seq, newestMail?.seq, ...approvals.keys()].join();
}

function stopOf(fold: SessionFold, parentHasOutcome: boolean): Stop | null {
  if (!fold.abort) return null;
  const { at, by, turn } = fold.abort;
  const current = turn === fold.turns && !fold.promptedSinceEnd && !parentHasOutcome;
  return current && by !== 'shutdown'
    ? { at, by, current, owed: workCutOff(fold) }
    : { at, by, current };
}

function turnDebtOf(fold: SessionFold): Debt | null {
  const ending = fold.turnEnd?.ending;
  const owed =
    fold.turnOpen ||
    ending === 'failed' ||
    ending === 'repaired' ||
    (ending === 'shutdown' && !fold.promptedSinceEnd) ||
    (ending === 'lost' && fold.queued.length === 0);
  return owed ? workCutOff(fold) : null;
}

function workCutOff({ unanswered, afterResult, changedAt }: SessionFold): Debt {
  if (unanswered.length > 0) return { shape: 'tool-window', calls: unanswered, since: changedAt };
  return { shape: afterResult ? 'reply' : 'mail' };
}

function inboxDebtOf(fold: SessionFold, lookup: Lookup<SessionFold>): Debt | null {
  const senders = fold.queued.map(({ sender }) => {
    const other = lookup(sender);
    return other ? nameOf(other) : sender;
  });
  const fromStopped = fold.queued.every(
    ({ sender }) => lookup(sender)?.fold.turnEnd?.ending === 'stopped',
  );
  return senders.length > 0
    ? { shape: 'inbox', senders: [...new Set(senders)], fromStopped }
    : null;
}

function answerRemedy(id: string, liveness: DshLiveness): string {
  if (liveness.hostRunning(id)) return ANSWER_HERE;
  return liveness.pageOf(id) === null ? ANSWER_IN_CLIENT : ANSWER_ON_PAGE;
}

function waitOf({ approvals, unanswered }: SessionFold, remedy: string): Wait | null {
  const [approval] = approvals.values();
  if (approval) {
    const call = unanswered.find(({ id }) => id === approval.callId) ?? null;
    return { kind: 'approval', call, reason: approval.reason, remedy };
  }
  const question = unanswered.find(({ tool }) => QUESTION_TOOLS.has(tool));
  return question ? { kind: 'question', call: question, reason: null, remedy } : null;
}

function faultOf(
  fold: SessionFold,
  debt: Debt | null,
  parentHasOutcome: boolean,
  holders: Holders,
): Fault | null {
  const fault = faultOfTurn(fold) ?? (!debt && hasStalledGoal(fold, holders) ? STALLED_GOAL : null);
  return fault && parentHasOutcome ? { ...fault, needsNoAttention: true } : fault;
}

/** Whether its goal is active with no host behind it. A host is never idle beside a goal that it pursues. */
function hasStalledGoal({ endedCleanly, goalState }: SessionFold, holders: Holders): boolean {
  const hosted = holders.locked || (holders.maybeHosted && !goalState.pursued);
  return endedCleanly && goalState.phase === 'active' && !hosted;
}

/** Returns what would keep a message from reaching it. */
function whyUnreachable(
  fold: SessionFold,
  { hasHome }: SessionContext,
  { locked, maybeHosted }: Holders,
): Unreachable | undefined {
  if (!hasHome) return { remedy: NO_HOME };
  if (fold.isOneShot) return { remedy: ONE_SHOT_REMEDY, throughParent: true };
  // A host that still has the session open need not load its log again.
  const mayBeOpen = locked || (maybeHosted && fold.turnEnd?.ending === 'failed');
  if (fold.whyUnloadable === null || mayBeOpen) return undefined;
  return {
    remedy: `dsh refuses to load its log, because ${fold.whyUnloadable}; until then a message will not help.`,
  };
}
