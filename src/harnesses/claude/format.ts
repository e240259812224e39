/** Tells the kit how to list transcripts, and how little of one will do. */

import { parseObject, type JsonObject } from '../../system/json';
import { readRange, withFile } from '../../system/read';
import type { Format } from '../kit/format';
import { SessionFold } from './fold';
import { classify, idOf, subagentFolders } from './layout';
import { blocksOf, kindOf, replyIdOf } from './rows';
import { Turn } from './turn';

/** Claude Code writes these rows again as a transcript grows, to keep them this near its end. */
const REPEATED = /^\{"type":"(custom-title|ai-title|relocated)"/;
const REPEATED_WITHIN_BYTES = 128 * 1024;
const NEWLINE = 0x0a;

export const FORMAT: Format<SessionFold> = {
  classify,
  idOf,
  subagentFolders,
  createFold: (file) => new SessionFold(file?.path ?? ''),
  isMessage: (row) => kindOf(row) !== null,
  badLines: 'skip',
  tailFirst: {
    needsMoreHead: ({ cwd, goal }) => cwd === null || goal === null,
    findStart,
    skipped: (fold) => {
      fold.turn = new Turn();
      fold.newestReply = fold.model = fold.tokens = null;
      for (const row of repeatedRows(fold.path)) fold.take(row);
    },
  },
};

/**
 * Stops at the entry before the newest reply. Only a turn that has not finished is read back to its
 * message as well, for its budget and what was queued during it.
 */
function findStart(): (row: JsonObject) => boolean {
  let replyId: string | null | undefined;
  let needsMessage: boolean | undefined;
  return (row) => {
    const kind = kindOf(row);
    if (row.type === 'call-started') needsMessage ??= true;
    if (kind === null) return false;
    needsMessage ??= kind !== 'reply';
    if (kind === 'message') needsMessage = false;
    if (kind === 'reply' && replyId === undefined) replyId = replyIdOf(row);
    if (kind !== 'reply' || replyIdOf(row) !== replyId)
      return replyId !== undefined && !needsMessage;
    if (blocksOf(row, 'tool_use').length > 0) needsMessage = true;
    return false;
  };
}

/** Yields the repeated rows near the end. It looks only at how each line starts, which costs far less than parsing. */
function* repeatedRows(path: string): Generator<JsonObject> {
  const tail = withFile(path, (fd, { size }) =>
    readRange(fd, Math.max(0, size - REPEATED_WITHIN_BYTES), Math.min(size, REPEATED_WITHIN_BYTES)),
  );
  if (!tail) return;
  for (
    let start = tail.indexOf(NEWLINE) + 1, end;
    (end = tail.indexOf(NEWLINE, start)) !== -1;
    start = end + 1
  )
    if (REPEATED.test(tail.toString('latin1', start, start + 24)))
      yield parseObject(tail.toString('utf8', start, end));
}
