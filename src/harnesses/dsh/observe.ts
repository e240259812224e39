/** A session's fold, put into the common vocabulary. */

import { faultOfFailedCall } from '../../core/failure';
import { quoteStart } from '../../core/quote';
import { countOf, oneLine } from '../../core/text';
import type { Debt, Driver, Fault, Observation, Quote, Wait } from '../../core/vocabulary';
import { asCount, asString } from '../../system/json';
import type { SessionFold, TurnEnd } from './fold';
import type { Session } from './session';

const QUESTION_TOOLS = new Set(['ask_user_question', 'exit_plan_mode']);
const ANSWER_REMEDY = "Answer it on the host's page.";
const CORRUPT_REMEDY =
  'A message will not help. If the format is newer, update Foundling; a broken log dsh refuses too.';
const ONE_SHOT_REMEDY = 'A one-shot child cannot be revived; revive its parent.';

export interface Surroundings {
  driver: Driver;
  page: string | null;
  parent: string | null;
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
export function isAtRest({ fold, damage }: Session): boolean {
  const owesNothing = !fold.turnOpen && fold.queued.length === 0;
  return (
    damage === null && owesNothing && (fold.turnEnd === null || fold.turnEnd.kind === 'completed')
  );
}

export function observe(session: Session, around: Surroundings): Observation {
  const { fold, damage } = session;
  const { driver } = around;
  const debt = damage ? null : debtOf(fold, around);
  const driven = driver.kind === 'alive';
  const fault: Fault | null = damage
    ? { cause: 'unreadable', remedy: CORRUPT_REMEDY, futile: true, regardless: true }
    : driven
      ? null
      : faultOf(fold, debt);
  const blank = isAtRest(session) && fold.turnEnd === null;
  const newestEntry = fold.newestMessage === null ? null : String(fold.newestMessage);
  return {
    id: session.id,
    name: nameOf(session),
    parent: around.parent,
    goal: fold.goal,
    driver,
    clean: !damage && !fold.turnOpen && (fold.turnEnd?.kind ?? 'completed') === 'completed',
    debt,
    wait: driven && !damage ? waitOf(fold) : null,
    fault,
    changedAt: fold.changedAt || session.modifiedAt,
    revision: damage
      ? damage.text
      : [
          newestEntry,
          fold.turnOpen,
          fold.turnEnd?.seq,
          fold.queued.at(-1)?.seq,
          ...fold.approvals.keys(),
        ].join(),
    newestEntry,
    newestReply: fold.newestReply,
    newestRun: String(fold.turns),
    stop: null,
    queued: fold.queued.length,
    usage: fold.meter.usage(),
    log: session.file?.path ?? null,
    worktree: fold.header?.cwd ?? null,
    project: fold.header?.cwd ?? '',
    page: around.page,
    hidden: !driven && (around.archived || blank),
    housekeeping: false,
    abilities: around.cancellable && !isOneShot(fold) ? ['requests', 'stop'] : ['requests'],
    notes: [
      fold.resumes > 0 && `Resumed ${countOf(fold.resumes, 'time')}, after a restart or a fork.`,
      around.archived && 'It is archived.',
    ].filter((note) => note !== false),
  };
}

function debtOf(fold: SessionFold, around: Surroundings): Debt | null {
  if (fold.turnOpen || fold.turnEnd?.kind === 'error' || fold.turnEnd?.kind === 'interrupted') {
    if (fold.unanswered.length > 0)
      return { shape: 'tool-window', calls: fold.unanswered, since: fold.changedAt };
    return { shape: fold.afterResult ? 'reply' : 'mail' };
  }
  const senders = fold.queued.map(({ sender }) => {
    const other = around.sessionOf(sender);
    return other ? nameOf(other) : sender;
  });
  const fromStopped = fold.queued.every(
    ({ sender }) => around.sessionOf(sender)?.fold.turnEnd?.kind === 'aborted',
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

function faultOf(fold: SessionFold, debt: Debt | null): Fault | null {
  const { turnEnd, queued } = fold;
  if (turnEnd?.kind === 'error') return faultOfError(turnEnd, fold.changedAt);
  if (turnEnd?.kind === 'max-tokens') return { cause: 'truncated' };
  if (turnEnd?.kind === 'aborted') {
    return queued.some(({ sender, seq }) => sender === 'user' && seq > turnEnd.seq)
      ? null
      : { cause: 'stopped' };
  }
  return debt && debt.shape !== 'inbox' && isOneShot(fold)
    ? { cause: 'died', remedy: ONE_SHOT_REMEDY, futile: true, throughParent: true }
    : null;
}

function faultOfError({ error }: TurnEnd, at: number): Fault {
  return faultOfFailedCall({
    message: asString(error.message) ?? '',
    status: asCount(error.status),
    label: asString(error.code),
    at,
  });
}

export function wordsOf({ fold, damage, file }: Session): Quote | null {
  const message = asString(fold.turnEnd?.error.message) ?? fold.retrying ?? '';
  return damage ?? quoteStart(message, file?.path ?? '');
}
