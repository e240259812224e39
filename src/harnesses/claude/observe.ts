/** Puts a session in the common vocabulary. */

import { RESUME_IN_TERMINAL, STOP } from '../../core/model/actions';
import type { Observation } from '../../core/model/vocabulary';
import { oneLine } from '../../core/wording/text';
import { observationOf } from '../kit/observation';
import type { Lookup } from '../kit/poller';
import type { ClaudeSession, SessionFold } from './fold';
import { partsOf } from './layout';
import type { ClaudeLiveness } from './liveness';
import { childStanding, standingOf } from './standing';
import { metaOf } from './subagents';
import { ASK_CLAUDE, type Windows } from './windows';

export interface SessionContext {
  liveness: ClaudeLiveness;
  windows: Windows;
  lookup: Lookup<SessionFold>;
}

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
      : childStanding(fold, root, holder, liveness, lookup);
  const { driver, fault } = standing;
  const usage = windows.usageOf(fold);
  const title = agent === null ? (fold.customTitle ?? fold.aiTitle) : metaOf(fold).description;
  const canStop = agent === null && driver.kind === 'alive' && holder?.mode !== 'other';
  const canOpen =
    agent === null && turn.continuedIn === null && (!holder || holder.mode === 'background');
  const name = title ?? (oneLine(fold.goal ?? '', 80) || id);
  return observationOf(session, {
    name,
    namedFromPrompt: name === id || name === fold.customTitle ? undefined : true,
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
    lastWords: turn.continuedIn === null ? turn.lastWords : undefined,
    stop: fault?.cause === 'stopped' ? { at: fold.changedAt, by: 'decision', current: true } : null,
    queued: turn.queue.length,
    usage,
    worktree: fold.relocatedTo ?? fold.cwd,
    project: (root ?? fold).cwd ?? '',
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
      !holder && !turn.endedCleanly && turn.queue.length > 0 && 'What was queued is lost.',
    ].filter((note) => typeof note === 'string'),
    // A literal that starts with a spread is built many times more slowly.
    ...standing,
  });
}

function whyUnreachable(root: SessionFold | undefined): Observation['unreachable'] {
  if (!root) return { remedy: 'The session that started it is gone, so nothing can reach it.' };
  const { continuedIn } = root.turn;
  if (continuedIn === null) return undefined;
  return { remedy: `It went on in the background. Send the message to ${continuedIn} instead.` };
}
