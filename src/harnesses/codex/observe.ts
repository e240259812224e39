/** Puts a thread in the common vocabulary. */

import { posix } from 'node:path';
import { RESUME_IN_TERMINAL, STOP } from '../../core/model/actions';
import type { Debt, Observation, Stop, Usage, Wait } from '../../core/model/vocabulary';
import { oneLine } from '../../core/wording/text';
import { observationOf } from '../kit/observation';
import type { Bases } from './bases';
import type { DaemonStatus } from './daemon';
import { faultOf } from './faults';
import type { ThreadFold, Turn } from './fold';
import type { Thread } from './format';
import type { Home } from './home';
import { isArchived, rolloutIdOf } from './layout';
import { usageOf } from './meter';
import { reachOf } from './reach';

const ANSWER_REMEDY = 'Answer it where the thread is open.';

export function observe(thread: Thread, home: Home, title: string | undefined): Observation {
  const { id, fold, path } = thread;
  const { turn, header } = fold;
  const { catalogue, liveness, bases } = home;
  const driver = liveness.driverOf(thread);
  const driven = driver.kind === 'alive';
  const fault = turn ? faultOf(turn) : null;
  const isOwed =
    turn?.end === null || (turn?.end?.kind === 'failed' && fault?.cause !== 'truncated');
  const debt = turn && isOwed ? workCutOff(turn) : null;
  const goal = goalOf(thread, bases);
  const { relay, unreachable } = reachOf(thread, catalogue);
  const archived = isArchived(path);
  const isUnused = !turn && !header?.base && fold.goal === null && !thread.problem;
  const name = title ?? subagentName(fold) ?? (goal ? oneLine(goal, 80) : id);
  // Nothing tells a person's title from a generated one, and a model words a subagent's path.
  const isNickname = !title && subagentName(fold) !== null && !header?.subagent?.path;
  return observationOf(thread, {
    name,
    namedFromPrompt: name === id || isNickname ? undefined : true,
    parent: catalogue.parentOf(id),
    goal,
    driver,
    endedCleanly: !turn || turn.end?.kind === 'complete',
    debt,
    wait: turn && driven ? waitOf(turn, liveness.statusOf(thread)) : null,
    fault,
    relay,
    unreachable: !driven && (debt ?? fault) ? unreachable : undefined,
    lapses: true,
    // Stored dismissals hold this, so its form is fixed.
    revision: [turn?.id, fold.newestEntry, turn?.end?.kind].join(),
    newestEntry: fold.newestEntry,
    newestReply: fold.newestReply,
    newestRun: turn?.id ?? null,
    lastWords: turn?.end?.kind === 'complete' ? turn.end.lastWords : undefined,
    stop: stopOf(fold),
    usage: contextOf(fold, bases),
    worktree: header?.cwd ?? null,
    project: header?.cwd ?? '',
    hidden: !driven && (archived || isUnused),
    actions: [
      ...(liveness.wayToStop(thread) ? [STOP] : []),
      ...(archived ? [] : [RESUME_IN_TERMINAL]),
    ],
    notes: archived ? ['It is archived.'] : [],
  });
}

/** A reverted thread's first prompt is in its earlier rollout, and a fork may have none of its own. */
function goalOf({ id, path, fold }: Thread, bases: Bases): string | null {
  const own = rolloutIdOf(path) === id ? fold.goal : null;
  return (own ?? bases.find(fold, (base) => base.fold.goal) ?? fold.goal) || null;
}

function subagentName({ header }: ThreadFold): string | null {
  const { path, nickname, purpose } = header?.subagent ?? {};
  const task = path ? posix.basename(path) : purpose;
  const name = task && nickname ? `${task} (${nickname})` : (task ?? nickname);
  return name ? oneLine(name, 80) : null;
}

function contextOf(fold: ThreadFold, bases: Bases): Usage {
  const { reading, model } = fold;
  const base = reading.call ? null : bases.find(fold, ({ fold }) => fold.reading.call && fold);
  if (!base) return usageOf(reading, model);
  return usageOf(
    { ...base.reading, since: reading.since ?? base.reading.since },
    model ?? base.model,
  );
}

function workCutOff({ unanswered, endsInMail, workedAt }: Turn): Debt {
  if (unanswered.length > 0) return { shape: 'tool-window', calls: unanswered, since: workedAt };
  return { shape: endsInMail ? 'mail' : 'reply' };
}

/** Esc, SIGTERM and a closed editor all leave the same rows, so none is taken for a decision. */
function stopOf({ abortedAt: at, turn }: ThreadFold): Stop | null {
  if (at === null) return null;
  return turn?.end?.kind === 'aborted'
    ? { at, by: 'signal', current: true, owed: workCutOff(turn) }
    : { at, by: 'signal', current: false };
}

/** In the rollout, a call that awaits approval looks like one that is running. */
function waitOf({ unanswered }: Turn, status: DaemonStatus | null): Wait | null {
  const question = unanswered.find(({ tool }) => tool === 'request_user_input');
  const kind = question ? 'question' : status;
  if (kind !== 'question' && kind !== 'approval') return null;
  return { kind, call: question ?? unanswered[0] ?? null, reason: null, remedy: ANSWER_REMEDY };
}
