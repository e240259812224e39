/** How the kit lists and folds Codex's rollouts. */

import { asCount, asObject, isObject, type JsonObject } from '../../system/json';
import type { Format } from '../kit/format';
import type { Session } from '../kit/session';
import { ThreadFold } from './fold';
import { classify, rolloutIdOf, threadIdOf } from './layout';
import { isFromModel, kindOf, roleOf } from './rows';

export type Thread = Session<ThreadFold>;

/** Some 50 KB of instructions and tool definitions come before the first prompt. */
const BOILERPLATE = /"role":"developer"|"type":"world_state"/;

export const FORMAT: Format<ThreadFold> = {
  classify,
  idOf: threadIdOf,
  // Rollout ids sort by time, so the greatest is that of the newest revert.
  rank: ({ path, file, fold }) => [
    ...rolloutIdOf(path)
      .split('-')
      .map((digits) => parseInt(digits, 16)),
    Number(!file?.compressed),
    fold.changedAt,
  ],
  createFold: () => new ThreadFold(),
  isMessage: (row) =>
    row.type === 'compacted' || (kindOf(row) === 'item' && roleOf(asObject(row.payload)) !== null),
  // Resuming a thread leaves the line that a kill tore in the middle of the file.
  badLines: 'skip',
  boilerplate: BOILERPLATE,
  tailFirst: {
    needsMoreHead: ({ goal }) => goal === null,
    findStart,
    skipped: (fold) => fold.skipRows(),
  },
};

/**
 * Stops at the start of the newest turn that has a reply followed by its usage, and was not rolled
 * back. If that turn ended in an answer, nothing before the reply matters, however long it ran.
 */
function findStart(): (row: JsonObject) => boolean {
  let toDrop = 0;
  let seen = new Set<'answer' | 'record' | 'count' | 'reply'>();
  return (row) => {
    const [kind, payload] = [kindOf(row), asObject(row.payload)];
    if (kind === 'thread_rolled_back') toDrop += asCount(payload.num_turns) ?? 0;
    if (kind === 'task_started') {
      if (toDrop === 0 && seen.has('reply')) return true;
      toDrop = Math.max(0, toDrop - 1);
      seen = new Set();
    }
    if (kind === 'task_complete' && payload.last_agent_message && !payload.error)
      seen.add('answer');
    if (kind === 'token_usage_record') seen.add('record');
    if (kind === 'token_count' && isObject(payload.info)) seen.add('count');
    if (kind !== 'item' || !isFromModel(payload)) return false;
    // A count in a turn that was cut short may only repeat an older one.
    const isCounted = seen.has('answer') && seen.has('count');
    if (seen.has('record') || isCounted) seen.add('reply');
    return toDrop === 0 && isCounted && seen.has('record');
  };
}
