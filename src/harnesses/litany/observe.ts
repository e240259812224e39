/** litany's record, put into the common vocabulary. */

import { basename, join } from 'node:path';
import { faultOfFailedCall } from '../../core/failure';
import type { Debt, Driver, Fault, Observation, Wait } from '../../core/vocabulary';
import { statOf } from '../../system/files';
import type { LockState } from '../../system/locks/probe';
import { isWriting } from '../../system/procfs';
import { damageOf, type AgentRecord } from './record';
import { isCurrent, type Step } from './step';
import { usageOf } from './usage';
import type { Threshold } from './workflows';

const HOLD_REMEDY =
  "Give the ruling to the workspace's tool control; under yog, use yog gesture with /answer pass or /answer refuse.";
const TRUNCATED_REMEDY = "Raise the role's max_output_tokens in providers.yaml, or ask for less.";
const LOST_ENDING_REMEDY =
  'Mend the file named to learn how its last model call ended. A message still reaches it.';
const WEDGED_REMEDY =
  'Mail was delivered after an unanswered call, which every driver refuses. A message will not help: fork it from before that call with litany prompt --from.';

export interface Surroundings {
  lock: LockState;
  parent: string | null;
  threshold: Threshold;
  housekeeping: boolean;
  nameOf(id: string): string | undefined;
}

export function observe(record: AgentRecord, around: Surroundings): Observation {
  const { paths, tail, step, inbox, marks } = record;
  const driver = driverOf(around.lock, step);
  const fault = driver.kind === 'alive' ? null : faultOf(record);
  const changedAt = Math.max(
    tail.newestAt,
    step?.writtenAt ?? 0,
    inbox.at(-1)?.at ?? 0,
    marks.stoppedAt ?? 0,
  );
  const newestEntry = tail.newest?.file ?? null;
  const wait: Wait | null = marks.hold && { kind: 'hold', ...marks.hold, remedy: HOLD_REMEDY };
  return {
    id: paths.id,
    name: record.name,
    parent: around.parent,
    goal: record.goal,
    driver,
    clean: step?.ending.kind === 'complete',
    debt: debtOf(record, around),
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
    newestReply: tail.newest?.kind === 'model' ? newestEntry : null,
    newestRun: step && basename(step.folder),
    stop: null,
    queued: inbox.length,
    usage: usageOf(tail.model, tail.usage, around.threshold),
    log: record.hasLog ? paths.driverLog : null,
    worktree: record.worktree,
    project: null,
    page: null,
    hidden: false,
    abilities: ['stop'],
    housekeeping: around.housekeeping,
    notes: [],
  };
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

function debtOf({ tail, inbox }: AgentRecord, around: Surroundings): Debt | null {
  if (tail.damage) return null;
  if (tail.unanswered.length > 0)
    return { shape: 'tool-window', calls: tail.unanswered, since: tail.newestAt };
  if (tail.newest?.kind === 'mail') return { shape: 'mail' };
  if (tail.newest?.kind === 'result') return { shape: 'reply' };
  if (inbox.length === 0) return null;
  const senders = inbox.map(
    ({ sender, senderName }) => senderName ?? around.nameOf(sender) ?? sender,
  );
  return {
    shape: 'inbox',
    senders: [...new Set(senders)],
    fromStopped: inbox.every(({ epitaph }) => epitaph === 'stopped'),
  };
}

function faultOf(record: AgentRecord): Fault | null {
  const { tail, step, marks } = record;
  const damage = damageOf(record);
  if (step?.ending.kind === 'unreadable' && damage === step.ending.damage)
    return { cause: 'unreadable', remedy: LOST_ENDING_REMEDY };
  if (damage) return { cause: 'unreadable', futile: true };
  if (isStopped(record)) return { cause: 'stopped' };
  if (marks.budgetSpent) return { cause: 'budget', futile: true };
  if (step?.ending.kind === 'failed' && isCurrent(step, tail.mail))
    return faultOfFailedCall({ ...step.ending.call, at: step.writtenAt });
  if (step?.ending.kind === 'truncated' && isCurrent(step, tail.mail)) {
    return { cause: 'truncated', remedy: TRUNCATED_REMEDY };
  }
  if (tail.mail && tail.unanswered.length > 0 && !marks.hold)
    return { cause: 'died', remedy: WEDGED_REMEDY, futile: true };
  return null;
}

/** A person who has written since the stop wants it running again. A tie errs towards the alarm. */
function isStopped({ marks, inbox, step }: AgentRecord): boolean {
  if (marks.stoppedAt === null) return false;
  const stoppedAt = Math.max(marks.stoppedAt, step?.writtenAt ?? 0);
  return !inbox.some(({ sender, at }) => sender === 'user' && at >= stoppedAt);
}
