/** A session's fold, put into the common vocabulary. */

import { STOP } from '../../core/model/actions';
import type {
  Debt,
  Driver,
  Fault,
  Observation,
  Unreachable,
  Stop,
  Wait,
} from '../../core/model/vocabulary';
import { countOf, oneLine } from '../../core/wording/text';
import { hasOutcome } from './delegations';
import { STALLED_GOAL, UNREADABLE, faultOfTurn } from './faults';
import type { SessionFold } from './fold';
import { REQUEST_ACTIONS } from './request-actions';
import type { Session } from '../kit/session';

const QUESTION_TOOLS = new Set(['ask_user_question', 'exit_plan_mode']);
const ANSWER_REMEDY = "Answer it on the host's page.";
const ONE_SHOT_REMEDY = 'A one-shot child cannot be revived; revive its parent.';

export interface SessionContext {
  driver: Driver;
  page: string | null;
  parent: Session | undefined;
  /** A process holds its lock. */
  held: boolean;
  /** It has no lock, and a web host is running that may have it open. */
  hostMayHaveIt: boolean;
  /** Why no dsh that Foundling can reach would resume it. */
  unreachable: string | null;
  archived: boolean;
  /** A host that Foundling can ask is running it. */
  cancellable: boolean;
  sessionOf(id: string): Session | undefined;
}

/** A fork child inherits its parent's title, so a subagent goes by its label. */
export function nameOf({ fold, id }: Session): string {
  const names = [
    fold.header?.subagent ? fold.descriptor?.label : null,
    fold.title,
    fold.goal && oneLine(fold.goal, 80),
  ];
  return names.find((name) => name?.trim()) ?? id;
}

export function parentIdOf({ fold: { header } }: Session): string | null {
  return header?.subagent ? header.origin : null;
}

/** Nothing is owed and nothing is wrong, so no driver could be at work. */
export function isAtRest({ fold, problem }: Session): boolean {
  return (
    problem === null &&
    fold.endedCleanly &&
    fold.queued.length === 0 &&
    fold.goalState.phase !== 'active'
  );
}

export function observe(session: Session, context: SessionContext): Observation {
  const { id, fold, problem } = session;
  const { driver, parent } = context;
  const driven = driver.kind === 'alive';
  const parentHasOutcome =
    !driven && !fold.endedCleanly && parent !== undefined && hasOutcome(parent.fold, id, fold);
  const debt = problem
    ? null
    : ((parentHasOutcome ? null : turnDebtOf(fold)) ?? inboxDebtOf(fold, context));
  const fault = problem
    ? UNREADABLE
    : driven
      ? null
      : faultOf(fold, debt, parentHasOutcome, context);
  const blank = isAtRest(session) && fold.turnEnd === null;
  const newestEntry = fold.newestMessage === null ? null : String(fold.newestMessage);
  return {
    id,
    name: nameOf(session),
    parent: parent?.id ?? null,
    goal: fold.goal,
    driver,
    endedCleanly: fold.endedCleanly && fault === null && !problem,
    debt,
    wait: driven && !problem ? waitOf(fold) : null,
    fault,
    unreachable: problem || driven || (!debt && !fault) ? undefined : whyUnreachable(fold, context),
    changedAt: fold.changedAt || session.modifiedAt,
    revision: problem?.text ?? revisionOf(fold),
    newestEntry,
    newestReply: fold.replies.newest,
    newestRun: fold.turns > 0 ? String(fold.turns) : null,
    stop: problem ? null : stopOf(fold, parentHasOutcome),
    queued: fold.queued.length,
    usage: fold.meter.usage(),
    log: session.file?.path ?? null,
    worktree: fold.header?.cwd ?? null,
    project: fold.header?.cwd ?? '',
    page: context.page,
    hidden: !driven && (context.archived || blank),
    housekeeping: false,
    actions: context.cancellable && !isOneShot(fold) ? [STOP, ...REQUEST_ACTIONS] : REQUEST_ACTIONS,
    toolMarker: { name: 'DSH_SESSION_ID', value: id },
    notes: [
      parentHasOutcome && 'It did not finish, and its parent has been told so.',
      fold.resumes > 0 && `Resumed ${countOf(fold.resumes, 'time')}, after a restart or a fork.`,
      context.archived && 'It is archived.',
    ].filter((note) => note !== false),
  };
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

function inboxDebtOf(fold: SessionFold, context: SessionContext): Debt | null {
  const senders = fold.queued.map(({ sender }) => {
    const other = context.sessionOf(sender);
    return other ? nameOf(other) : sender;
  });
  const fromStopped = fold.queued.every(
    ({ sender }) => context.sessionOf(sender)?.fold.turnEnd?.ending === 'stopped',
  );
  return senders.length > 0
    ? { shape: 'inbox', senders: [...new Set(senders)], fromStopped }
    : null;
}

function waitOf({ approvals, unanswered }: SessionFold): Wait | null {
  const [approval] = approvals.values();
  if (approval) {
    const call = unanswered.find(({ id }) => id === approval.callId) ?? null;
    return { kind: 'approval', call, reason: approval.reason, remedy: ANSWER_REMEDY };
  }
  const question = unanswered.find(({ tool }) => QUESTION_TOOLS.has(tool));
  return question
    ? { kind: 'question', call: question, reason: null, remedy: ANSWER_REMEDY }
    : null;
}

export function isOneShot({ header, descriptor }: SessionFold): boolean {
  return header?.subagent === true && descriptor?.continuable !== true;
}

/** `parentHasOutcome` is for a child whose parent has had its outcome. */
function faultOf(
  fold: SessionFold,
  debt: Debt | null,
  parentHasOutcome: boolean,
  context: SessionContext,
): Fault | null {
  const fault = faultOfTurn(fold) ?? (!debt && hasStalledGoal(fold, context) ? STALLED_GOAL : null);
  return fault && parentHasOutcome ? { ...fault, needsNoAttention: true } : fault;
}

/** A host that pursues a goal is never idle, so one that is has been restarted and has not opened it. */
function hasStalledGoal(
  { endedCleanly, goalState }: SessionFold,
  context: SessionContext,
): boolean {
  const hosted = context.held || (context.hostMayHaveIt && !goalState.pursued);
  return endedCleanly && goalState.phase === 'active' && !hosted;
}

/** What would keep a message from reaching it. */
function whyUnreachable(fold: SessionFold, context: SessionContext): Unreachable | undefined {
  if (context.unreachable !== null) return { remedy: context.unreachable };
  if (isOneShot(fold)) return { remedy: ONE_SHOT_REMEDY, throughParent: true };
  // A host that still has the session open need not load its log again.
  const mayBeOpen = context.held || (context.hostMayHaveIt && fold.turnEnd?.ending === 'failed');
  if (fold.whyUnloadable === null || mayBeOpen) return undefined;
  return {
    remedy: `dsh refuses to load its log, because ${fold.whyUnloadable}; until then a message will not help.`,
  };
}
