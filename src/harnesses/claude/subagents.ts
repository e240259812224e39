/** What a subagent's own transcript does not say: its description, and whether its parent has its outcome. */

import { ifReadable, statOf } from '../../system/files';
import { asObject, asString, parseObject, type JsonObject } from '../../system/json';
import { readText } from '../../system/read';
import type { Lookup } from '../kit/poller';
import { titleOf, type SessionFold } from './fold';
import { partsOf } from './layout';
import { blocksOf, endOfRows, incomingText, rowsWith, timeOf } from './rows';

/** Begins the message that tells a session about one of its background tasks. */
export const NOTICE = '<task-notification>';
const META_LIMIT = 1024 * 1024;

export interface SubagentMeta {
  description: string | null;
  /** The parent's call that started it. */
  callId: string | null;
  /** The id of the subagent that started it, or else of its session. */
  parentId: string;
}

/** One search of a parent's transcript, for the outcome of one subagent. */
interface Search {
  /** How far into the parent's transcript it went. */
  end: number;
  toldAt: number;
}

/** Both are dropped with the fold, when a transcript is rewritten or removed. */
const metas = new WeakMap<SessionFold, SubagentMeta>();
const searches = new WeakMap<SessionFold, WeakMap<SessionFold, Search>>();

export function metaOf(child: SessionFold): SubagentMeta {
  const known = metas.get(child);
  if (known) return known;
  const file = ifReadable(() => readText(child.path.replace(/\.jsonl$/, '.meta.json'), META_LIMIT));
  const { description, toolUseId, parentAgentId } = parseObject(file?.text ?? '');
  const { root } = partsOf(child.id);
  const parentId = typeof parentAgentId === 'string' ? `${root}/${parentAgentId}` : root;
  const meta = { description: titleOf(description), callId: asString(toolUseId), parentId };
  // It may be written a moment after the transcript.
  if (meta.description !== null) metas.set(child, meta);
  return meta;
}

/** Whether a subagent's outcome is known, or it was cut off with a subagent above it whose outcome is. */
export function isSettled(
  child: SessionFold,
  root: SessionFold,
  lookup: Lookup<SessionFold>,
): boolean {
  const chain = new Set([child]);
  for (const member of chain) {
    const parent = lookup(metaOf(member).parentId)?.fold ?? root;
    if (hasOutcome(root, member) || (parent !== root && hasOutcome(parent, member))) return true;
    if (parent !== root && !parent.turn.endedCleanly) chain.add(parent);
  }
  return false;
}

/**
 * Whether `parent` has been told how the child came out, since the child last took a step. That can
 * lie far back, where its fold has not been, so its transcript is searched.
 */
function hasOutcome(parent: SessionFold, child: SessionFold): boolean {
  const byChild = searches.get(parent) ?? new WeakMap<SessionFold, Search>();
  const earlier = byChild.get(child) ?? { end: 0, toldAt: -Infinity };
  const isCurrent = ({ toldAt }: Search): boolean => toldAt >= child.turn.steppedAt;
  if (isCurrent(earlier) || earlier.end === statOf(parent.path)?.size) return isCurrent(earlier);
  const search = ifReadable(() => ({
    end: endOfRows(parent.path),
    toldAt: findOutcome(parent, child, earlier.end) ?? earlier.toldAt,
  }));
  searches.set(parent, byChild.set(child, search ?? earlier));
  return search !== null && isCurrent(search);
}

/** Returns the time of the newest outcome after the offset `floor`. */
function findOutcome(parent: SessionFold, child: SessionFold, floor: number): number | null {
  const agent = partsOf(child.id).agent ?? '';
  const { callId } = metaOf(child);
  for (const row of rowsWith(parent.path, [agent, callId ?? agent], floor)) {
    if (isFinalNotice(row, agent) || isFinalResult(row, agent, callId)) return timeOf(row);
    if (blocksOf(row, 'tool_use').some(({ id }) => id === callId)) break;
  }
  return null;
}

/** A notice with no status says that a background job has restarted the subagent. */
function isFinalNotice(row: JsonObject, agent: string): boolean {
  return incomingText(row)
    .split(NOTICE)
    .slice(1)
    .some(
      (notice) => notice.includes(`<task-id>${agent}</task-id>`) && notice.includes('<status>'),
    );
}

function isFinalResult(row: JsonObject, agent: string, callId: string | null): boolean {
  const { status, agentId } = asObject(row.toolUseResult);
  const answersCall = blocksOf(row, 'tool_result').some((block) =>
    callId === null ? agentId === agent : block.tool_use_id === callId,
  );
  return answersCall && status !== 'async_launched';
}
