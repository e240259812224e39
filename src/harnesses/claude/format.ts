/** Tells the kit how to list transcripts, and how little of one will do. */

import type { JsonObject } from '../../system/json';
import type { Format } from '../kit/format';
import { SessionFold } from './fold';
import { classify, idOf, subagentFolders } from './layout';
import { blocksOf, kindOf, replyIdOf } from './rows';
import { Turn } from './turn';

/** Claude Code writes these rows again as a transcript grows, to keep them this near its end. */
const REPEATED = {
  opening: /^\{"type":"(custom-title|ai-title|relocated)"/,
  withinBytes: 128 * 1024,
};

/** Logged requests and injected context, which make up most of a short transcript. `Turn` needs the exceptions. */
const BOILERPLATE =
  /^\{"type":"api-request|^\{[^{]*"attachment":\{"type":"(?!budget_usd|max_turns_reached|hook_(stopped|deferred))\w+"/;

export const FORMAT: Format<SessionFold> = {
  classify,
  idOf,
  neverCompressed: true,
  subagentFolders,
  createFold: (file) => new SessionFold(file?.path ?? ''),
  isMessage: (row) => kindOf(row) !== null,
  badLines: 'skip',
  boilerplate: BOILERPLATE,
  tailFirst: {
    needsMoreHead: ({ cwd, goal }) => cwd === null || goal === null,
    repeated: REPEATED,
    findStart,
    skipped: (fold) => {
      fold.turn = new Turn();
      fold.newestReply = fold.model = fold.tokens = null;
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
