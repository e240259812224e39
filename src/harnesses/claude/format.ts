/** Tells the kit how to list transcripts, and how little of one will do. */

import { parseObject, type JsonObject } from '../../system/json';
import { readRange, withFile } from '../../system/read';
import type { Format } from '../kit/format';
import { SessionFold } from './fold';
import { classify, idOf, subagentFolders } from './layout';
import { blocksOf, kindOf, replyIdOf } from './rows';
import { Turn } from './turn';

/** Claude Code writes these rows again as a transcript grows, to keep them this near its end. */
const REPEATED_TYPES = ['custom-title', 'ai-title', 'relocated'];
const REPEATED_WITHIN_BYTES = 128 * 1024;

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

/** Returns the newest row of each repeated type. It searches the bytes, which costs far less than parsing. */
function repeatedRows(path: string): JsonObject[] {
  const tail = withFile(path, (fd, { size }) =>
    readRange(fd, Math.max(0, size - REPEATED_WITHIN_BYTES), Math.min(size, REPEATED_WITHIN_BYTES)),
  );
  return REPEATED_TYPES.flatMap((type) => {
    const start = (tail?.lastIndexOf(`\n{"type":"${type}"`) ?? -1) + 1;
    return tail && start > 0
      ? [parseObject(tail.toString('utf8', start, tail.indexOf('\n', start)))]
      : [];
  });
}
