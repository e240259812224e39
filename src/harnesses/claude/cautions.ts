/** What speaks against reviving a session when nobody is there to ask. */

import type { Caution } from '../../core/model/decision';
import { ifReadable, statOf } from '../../system/files';
import { cautionsAmong } from '../kit/cautions';
import type { ClaudeSession, SessionFold } from './fold';
import { savedJobOf } from './jobs';
import type { Parts } from './parts';
import { rowsWith } from './rows';
import { endingOf } from './standing';

/** From this release, a live session goes on by itself when a usage limit resets. */
const RESUMES_FROM = '2.1.234';

export function cautionsAbout(session: ClaudeSession, parts: Parts): Caution[] {
  const { id, fold } = session;
  return cautionsAmong({
    superseded: fold.turn.continuedIn !== null || wasForkedSince(session, parts),
    'resumes-itself': resumesItself(fold, parts),
    'maybe-closed': !wasKilled(fold, parts),
    'flags-unseen': parts.liveness.holdersOf(id).length === 0 && !areFlagsKnown(id, parts),
  });
}

/** Whether a resume can repeat the flags of the process that last had a session. */
export function areFlagsKnown(id: string, parts: Parts): boolean {
  const { home, catalogue, liveness, launchFlags } = parts;
  if (catalogue.get(id)?.fold.inBackground && savedJobOf(home, id)) return true;
  const seen = ifReadable(() => launchFlags.recall(id));
  if (!seen) return false;
  const killedStart = ifReadable(() => liveness.kills.lastStartOf(id)) ?? 0;
  return (
    seen.startedAt >= Math.max(seen.newestStart, liveness.registry.lastStartOf(id), killedStart)
  );
}

/**
 * A fork names no origin, but copies its rows with their ids and times. So it is a file that was
 * made after this session's newest entry, and that begins with one of this session's rows.
 */
function wasForkedSince({ path, fold }: ClaudeSession, { catalogue }: Parts): boolean {
  const { enteredAt, changedAt, firstRow } = fold;
  const openings: string[] = [];
  for (const other of catalogue.sessions()) {
    const { firstRow: opening, parentId } = other.fold;
    if (other.path === path || parentId !== null || other.modifiedAt <= enteredAt) continue;
    if (!opening || opening.at > changedAt) continue;
    // Some filesystems record no birth, and then any later change may be one.
    if ((statOf(other.path)?.birthtimeMs || Infinity) > enteredAt) openings.push(opening.uuid);
  }
  if (openings.length === 0) return false;
  if (firstRow && openings.includes(firstRow.uuid)) return true;
  // A fork of a compacted session begins in the middle of it.
  for (const { uuid } of rowsWith(path, openings))
    if (openings.some((opening) => opening === uuid)) return true;
  return false;
}

/** A process that opened the session after the failed call waits for nothing. */
function resumesItself({ id, turn, version, enteredAt }: SessionFold, parts: Parts): boolean {
  return (
    endingOf(turn)?.failure === 'usage-limit' &&
    (version ?? RESUMES_FROM).localeCompare(RESUMES_FROM, 'en', { numeric: true }) >= 0 &&
    parts.liveness.holdersOf(id).some(({ startedAt }) => startedAt <= enteredAt)
  );
}

/** An earlier process's stale entry says nothing of a later one, which may have been closed. */
function wasKilled({ id, hasExited }: SessionFold, { liveness, launchFlags }: Parts): boolean {
  const killedStart = liveness.kills.lastStartOf(id);
  if (killedStart === null || hasExited) return false;
  return killedStart >= (launchFlags.recall(id)?.newestStart ?? 0);
}
