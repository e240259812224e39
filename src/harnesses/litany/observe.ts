/** litany's record, put into the common vocabulary. */

import { basename, join } from 'node:path';
import { RESUME, STOP } from '../../core/model/actions';
import type { Debt, Driver, Fault, Observation, Wait } from '../../core/model/vocabulary';
import { statOf } from '../../system/files';
import type { LockState } from '../../system/locks/probe';
import { isWriting } from '../../system/procfs';
import { faultOfFailedCall } from '../kit/provider-errors/classify';
import { parentIdOf } from './agent-paths';
import { PERSON } from './inbox';
import { firstUnreadable, type AgentRecord } from './record';
import {
  EMPTY_REPLY_REMEDY,
  UNREADABLE_RESPONSE_REMEDY,
  RETARGETED_REMEDY,
  TRUNCATED_REMEDY,
  MAIL_AFTER_CALL_REMEDY,
  budgetRemedy,
  conflictRemedy,
  holdRemedy,
} from './remedies';
import type { Report } from './reports';
import type { Role } from './roles';
import { isCurrent, type Step } from './step';
import { isFinished } from './tail';
import { usageOf } from './usage';
import type { Threshold } from './workflows';

const ACTIONS = [STOP, RESUME];

const VERIFIER_NOTE = "A child's result waits in its inbox until the verifier has returned.";
const RETARGET_NOTE =
  'A change of config could not be applied to it, so it keeps the config that it had.';

/** What an observation needs besides the agent's own record. */
export interface ExternalState {
  lock: LockState;
  parent: string | null;
  threshold: Threshold;
  role: Role | undefined;
  /** Undefined for an agent with no parent. */
  report: Report | undefined;
  /** Its inbox holds only results that a verifier is judging. */
  awaitsVerifier: boolean;
  yogName(): string | null;
  nameOf(id: string): string | undefined;
}

export function observe(record: AgentRecord, external: ExternalState): Observation {
  const { paths, tail, step, inbox, marks } = record;
  const driver = driverOf(external.lock, step);
  const ownFault = driver.kind === 'alive' ? null : faultOf(record, external);
  const leftToParent = driver.kind !== 'alive' && isLeftToParent(record, ownFault, external.report);
  const debt = (leftToParent ? null : turnDebtOf(record)) ?? inboxDebtOf(record, external);
  const remainingFault = leftToParent && ownFault?.cause !== 'stopped' ? null : ownFault;
  const fault =
    remainingFault ?? (driver.kind === 'alive' || debt ? null : resultFaultOf(record, external));
  const changedAt = Math.max(
    tail.newestAt,
    step?.writtenAt ?? 0,
    inbox.at(-1)?.at ?? 0,
    marks.stop?.current ? marks.stop.at : 0,
  );
  const newestEntry = tail.newest?.file ?? null;
  const endedCleanly = step?.ending.kind === 'complete' && !step.cutShort;
  const wait: Wait | null = marks.hold && {
    kind: 'hold',
    ...marks.hold,
    remedy: holdRemedy(paths.id, external.yogName()),
  };
  return {
    id: paths.id,
    name: record.name,
    namedFromPrompt: record.namedFromPrompt,
    parent: external.parent,
    goal: record.goal,
    driver,
    endedCleanly,
    debt,
    wait,
    fault,
    changedAt,
    revision: [
      newestEntry,
      step && basename(step.folder),
      step?.ending.kind,
      inbox.length,
      inbox.at(-1)?.at,
      fault?.cause,
      wait?.call?.id,
    ].join(),
    newestEntry,
    newestReply: tail.reply,
    newestRun: (debt ?? fault) ? runOf(record) : step && basename(step.folder),
    lastWords: endedCleanly && !debt ? tail.lastWords : undefined,
    stop: marks.stop && {
      at: marks.stop.at,
      by: 'signal',
      current: fault?.cause === 'stopped' && !leftToParent,
    },
    queued: inbox.length,
    usage: usageOf(tail.model, tail.usage, external.threshold),
    log: record.hasLog ? paths.driverLog : null,
    worktree: record.worktree,
    project: null,
    page: null,
    hidden: false,
    actions: ACTIONS,
    housekeeping: external.role?.housekeeping ?? false,
    job: external.role?.housekeeping ? external.role.name : undefined,
    notes: [
      ...(external.awaitsVerifier ? [VERIFIER_NOTE] : []),
      ...(marks.conflicted && parentIdOf(paths.id) === null ? [RETARGET_NOTE] : []),
    ],
  };
}

/**
 * Returns a value that changes with each driver. It includes the logs' size, since every detached
 * driver writes there as it starts, even one that dies before its first step.
 */
function runOf({ paths, step }: AgentRecord): string | null {
  const folder = step && basename(step.folder);
  const logged = (statOf(paths.driverLog)?.size ?? 0) + (statOf(paths.resumeLog)?.size ?? 0);
  return logged === 0 ? folder : `${folder ?? ''}+${logged}`;
}

function driverOf(lock: LockState, step: Step | null): Driver {
  if (lock.kind === 'unknown') return lock;
  if (lock.kind === 'free') return { kind: 'gone' };
  // Where the holder cannot be inspected, a call that has not returned is taken to be in flight.
  const streaming =
    step !== null &&
    (isWriting(lock.pid, join(step.folder, 'response.json')) ??
      !statOf(join(step.folder, 'meta.json')));
  return { kind: 'alive', streaming, pid: lock.pid };
}

/**
 * Whether a child is owed no driver because its parent has its outcome, and decides what follows.
 */
function isLeftToParent(
  { marks }: AgentRecord,
  fault: Fault | null,
  report: Report | undefined,
): boolean {
  if (marks.hold || (report !== 'waiting' && report !== 'delivered')) return false;
  // These results start no driver for the parent, so they count only once they are delivered.
  if (fault?.cause === 'stopped' || fault?.cause === 'budget') return report === 'delivered';
  return fault === null || ['died', 'refused', 'provider-error'].includes(fault.cause);
}

function turnDebtOf({ tail }: AgentRecord): Debt | null {
  if (tail.whyUnreadable) return null;
  if (tail.unanswered.length > 0)
    return { shape: 'tool-window', calls: tail.unanswered, since: tail.newestAt };
  if (tail.newest?.kind === 'mail') return { shape: 'mail' };
  return tail.newest?.kind === 'result' ? { shape: 'reply' } : null;
}

function inboxDebtOf({ tail, inbox }: AgentRecord, external: ExternalState): Debt | null {
  if (tail.whyUnreadable || inbox.length === 0 || external.awaitsVerifier) return null;
  const senders = inbox.map(
    ({ sender, senderName }) => senderName ?? external.nameOf(sender) ?? sender,
  );
  return {
    shape: 'inbox',
    senders: [...new Set(senders)],
    fromStopped: inbox.every(({ epitaph }) => epitaph === 'stopped'),
  };
}

function faultOf(record: AgentRecord, external: ExternalState): Fault | null {
  const { tail, step, marks } = record;
  const whyUnreadable = firstUnreadable(record);
  if (step?.ending.kind === 'unreadable' && whyUnreadable === step.ending.whyUnreadable)
    return { cause: 'unreadable', remedy: UNREADABLE_RESPONSE_REMEDY };
  if (whyUnreadable) return { cause: 'unreadable', messageWontHelp: true };
  if (isStopped(record, external)) return { cause: 'stopped' };
  // A driver changes the config before it checks the budget, and calls no model if that is spent too.
  if (marks.budgetSpent && marks.retargeting) return { cause: 'budget', remedy: RETARGETED_REMEDY };
  if (marks.budgetSpent)
    return { cause: 'budget', messageWontHelp: true, remedy: budgetRemedy(marks.budgetSpent) };
  if (step?.ending.kind === 'failed' && isCurrent(step, tail.mail))
    return faultOfFailedCall({ ...step.ending.call, at: step.writtenAt });
  if (step?.ending.kind === 'truncated' && isCurrent(step, tail.mail)) {
    return { cause: 'truncated', remedy: TRUNCATED_REMEDY };
  }
  if (step?.cutShort && tail.unanswered.length === 0 && isCurrent(step, tail.mail))
    return { cause: 'provider-error', failure: step.cutShort.failure };
  // A child's empty answer is a result like any other, and its parent's to judge.
  if (tail.emptyAnswer && external.parent === null && record.inbox.length === 0)
    return { cause: 'provider-error', failure: 'other', remedy: EMPTY_REPLY_REMEDY };
  if (tail.mail && tail.unanswered.length > 0 && !marks.hold)
    return { cause: 'died', remedy: MAIL_AFTER_CALL_REMEDY, messageWontHelp: true };
  return null;
}

/** What went wrong between a child that has ended and its parent. */
function resultFaultOf(
  { paths, tail, marks }: AgentRecord,
  { report, role }: ExternalState,
): Fault | null {
  if (report === undefined) return null;
  if (marks.conflicted)
    return {
      cause: 'conflict',
      messageWontHelp: true,
      remedy: conflictRemedy(paths.id, role?.name),
    };
  return report === 'none' && isFinished(tail) ? { cause: 'unreported' } : null;
}

/**
 * Whether a stop still holds. A message sent at or after the stop ends it, under the person's name
 * or an agent's. A child's result does not.
 */
function isStopped({ marks, inbox, step }: AgentRecord, external: ExternalState): boolean {
  if (!marks.stop?.current) return false;
  const stoppedAt = Math.max(marks.stop.at, step?.writtenAt ?? 0);
  return !inbox.some(
    ({ sender, epitaph, at }) =>
      at >= stoppedAt &&
      epitaph === null &&
      (sender === PERSON || external.nameOf(sender) !== undefined),
  );
}
