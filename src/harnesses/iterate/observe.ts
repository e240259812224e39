/** An agent's fold, put into the common vocabulary. */

import type { Action } from '../../core/model/actions';
import type { Driver, Fault, Observation, Quote, Usage, Wait } from '../../core/model/vocabulary';
import { faultOfFailedCall } from '../kit/provider-errors/classify';
import { quoteStart } from '../kit/quote';
import type { AgentFold, EventText } from './fold';
import { streamNotes, delayNote } from './notes';
import {
  isCompactionDue,
  isNeverReleased,
  isUninterpreted,
  turnPhaseOf,
  type TurnPhase,
} from './turn-phase';

const RELEASE: Action = {
  id: 'release',
  title: 'Release Agent',
  confirmation: {
    verb: 'Release',
    detail:
      "This lowers its debounce without waiting for the project's worker. Its first turn will use platform defaults, and may be in the wrong dialect.",
  },
};

const HELD_REMEDY = "The project's worker releases it sooner, and so does Release Agent.";
const LATE_UNRELEASED_REMEDY =
  "A message restarts it, after another debounce. To end those, mend the project's worker or use Release Agent.";
const DEBOUNCE_REMEDY = 'Its turn starts when the debounce ends.';
const HALTED_REMEDY =
  'Its subscription has halted, so a message will not help until stream.resumeSubscription({ name: "agent" }) is called.';
const STREAM_PAUSED_REMEDY = 'Its stream is paused and refuses messages. Resume the stream first.';

export interface ExternalState {
  id: string;
  project: string;
  parent: string | null;
  /** Its title in the project's list, for an agent whose stream gives it none. */
  listedTitle: string | null;
  path: string;
  /** By the server's clock. */
  now: number;
  /** How far the server's clock is ahead of ours. */
  skew: number;
}

export function observe(
  fold: AgentFold,
  { id, project, parent, listedTitle, path, now, skew }: ExternalState,
): Observation {
  const phase = turnPhaseOf(fold, now);
  const { loop } = fold;
  const fault = fold.deleted ? null : faultOf(fold, phase, now, skew);
  const endedCleanly = loop.settled?.status === 'succeeded' && loop.open === null;
  const isOver = endedCleanly && (phase.kind === 'idle' || phase.kind === 'compacting');
  return {
    id,
    name: nameOf(fold, listedTitle, path),
    namedFromPrompt: titleOf(fold, listedTitle) !== null || undefined,
    parent,
    goal: fold.goal,
    driver: driverOf(phase),
    endedCleanly,
    debt: 'debt' in phase ? phase.debt : null,
    wait: waitOf(fold, phase, now, skew),
    fault,
    changedAt: fold.changedAt && fold.changedAt - skew,
    revision: [
      fold.progress,
      loop.pending?.offset,
      loop.settled?.offset,
      phase.kind,
      fault?.cause,
    ].join(),
    newestEntry: fold.progress === null ? null : String(fold.progress),
    newestReply: loop.newestSuccess?.toString() ?? null,
    newestRun: loop.newestRun?.toString() ?? null,
    lastWords: isOver ? fold.lastWords : undefined,
    stop: null,
    queued: loop.mail.size,
    usage: usageOf(fold),
    log: null,
    worktree: null,
    project,
    page: null,
    hidden: fold.deleted,
    housekeeping: false,
    actions: fold.unreleased ? [RELEASE] : [],
    notes: streamNotes(fold, phase, now),
  };
}

function driverOf({ kind }: TurnPhase): Driver {
  if (kind === 'streaming') return { kind: 'alive', streaming: true, pid: null };
  if (kind === 'working' || kind === 'compacting')
    return { kind: 'alive', streaming: false, pid: null, presumed: true };
  return { kind: 'gone' };
}

function waitOf(fold: AgentFold, phase: TurnPhase, now: number, skew: number): Wait | null {
  if (phase.kind === 'held') {
    const remedy = delayNote(fold, phase, now) ?? (fold.unreleased ? HELD_REMEDY : DEBOUNCE_REMEDY);
    return {
      kind: 'debounce',
      call: null,
      reason: null,
      remedy,
      until: phase.until - skew,
      needsNoAttention: true,
    };
  }
  const { pause } = fold.loop;
  if (phase.kind !== 'paused' || !pause) return null;
  return {
    kind: 'pause',
    call: null,
    reason: pause.reason,
    remedy: 'A message resumes it.',
    needsNoAttention: !pause.byBreaker,
  };
}

/** Returns the last failed request, unless another has been opened or has succeeded since. */
function unresolvedFailure({ loop }: AgentFold): (EventText & { time: number }) | null {
  const { settled, failures, open } = loop;
  return settled?.status === 'failed' && failures > 0 && !open
    ? { ...settled, text: settled.error ?? '' }
    : null;
}

/** Returns the fault. If the stream is paused or halted, the remedy for that replaces any other. */
function faultOf(fold: AgentFold, phase: TurnPhase, now: number, skew: number): Fault | null {
  const fault = causeOf(fold, phase, now, skew);
  const blockedRemedy = fold.streamPaused
    ? STREAM_PAUSED_REMEDY
    : fold.halts.has('agent')
      ? HALTED_REMEDY
      : null;
  return phase.kind === 'late' && blockedRemedy !== null
    ? { cause: 'died', ...fault, messageWontHelp: true, remedy: blockedRemedy }
    : fault;
}

function causeOf(fold: AgentFold, phase: TurnPhase, now: number, skew: number): Fault | null {
  const late = phase.kind === 'late';
  const failure = late ? unresolvedFailure(fold) : null;
  if (failure)
    return faultOfFailedCall({
      message: failure.text,
      status: null,
      label: null,
      at: failure.time - skew,
    });
  if (isNeverReleased(fold, now)) {
    const delay = delayNote(fold, phase, now);
    const remedy = late ? LATE_UNRELEASED_REMEDY : delay && `${delay} ${HELD_REMEDY}`;
    return {
      cause: 'unreleased',
      evenIfDriven: true,
      messageWontHelp: !late,
      needsNoAttention: fold.loop.queuedMail === null,
      ...(remedy && { remedy }),
    };
  }
  return isUninterpreted(fold, now)
    ? { cause: 'uninterpreted', evenIfDriven: true, messageWontHelp: true }
    : null;
}

export function evidenceOf(fold: AgentFold, id: string, now: number): Quote | null {
  const { halts, loop, error } = fold;
  const late = turnPhaseOf(fold, now).kind === 'late';
  const aboutWorker = isNeverReleased(fold, now) || isUninterpreted(fold, now);
  const since = Math.max(fold.progress ?? 0, loop.pending?.offset ?? 0);
  const event = [
    late && unresolvedFailure(fold),
    aboutWorker && fold.unreleased && fold.skippedPatch,
    aboutWorker && halts.get('project-worker'),
    late && halts.get('agent'),
    error !== null && error.offset > since && error,
  ].find((candidate) => candidate);
  return event ? quoteStart(event.text, `${id}, event ${event.offset}`) : null;
}

/**
 * Returns the context figures. iterate's percent includes the reply, since the next prompt will
 * hold it.
 */
function usageOf(fold: AgentFold): Usage {
  const { report, config, compactedAt } = fold;
  const compactAt = Math.round(config.compactionTriggerFraction * 100);
  if (!report) return { model: null, tokens: null, window: null, compactAt };
  const { model, input, output, window } = report;
  const usage: Usage = { model, tokens: input, window, compactAt };
  if (input === null || window === null) return usage;
  const note =
    compactedAt === null
      ? 'The percent includes the last reply.'
      : 'It has compacted since, so this figure is stale.';
  return {
    ...usage,
    percent: Math.floor(((input + output) * 100) / window),
    due: isCompactionDue(fold),
    note,
  };
}

export function nameOf(fold: AgentFold, listedTitle: string | null, path: string): string {
  return titleOf(fold, listedTitle) ?? path.replace(/^\/agents\//, '');
}

function titleOf({ title }: AgentFold, listedTitle: string | null): string | null {
  return title?.trim() ? title : listedTitle;
}
