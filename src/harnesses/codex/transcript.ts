/** Shows a thread in the inspector: its entries, its evidence and its chart. */

import type { Block, Entry, Inspection, UsagePoint } from '../../core/model/inspection';
import { formatTime, oneLine, summariseInput } from '../../core/wording/text';
import { asObject, asString, type JsonObject } from '../../system/json';
import { blockText, callBlock, compactionEntry, gapEntry, textBlocks } from '../kit/entries';
import type { UsageFold } from '../kit/history';
import type { PagedRow } from '../kit/pages';
import { ThreadFold } from './fold';
import type { Thread } from './format';
import type { Holder } from './holders';
import { commandOf, inputOf, roleOf, rowOf, textOf, type Row } from './rows';

/** What Codex itself says in the user's role is in a tag, or is the project's instructions. */
const ADDED_CONTEXT = /^(<([a-z_]+)>.*<\/\2>\s*$|# AGENTS\.md instructions)/s;
const FAILED_CALL = /^(Process exited with code [1-9]|Script failed|aborted by user)/m;

export function entriesOf(rows: Iterable<PagedRow>, fold: ThreadFold): { entries: Entry[] } {
  const entries: Entry[] = [];
  for (const { row: json, position } of rows) {
    const row = rowOf(json);
    const entry = fold.isInherited(row) ? null : entryOf(row, position);
    if (entry) entries.push({ ...entry, time: row.time || null });
  }
  return { entries };
}

function entryOf({ kind, payload }: Row, position: number): Omit<Entry, 'time'> | null {
  const error = asString(asObject(payload.error).message);
  if (kind === 'task_complete' && error) return gapEntry(position, 'The turn failed', error);
  if (kind === 'turn_aborted') return gapEntry(position, 'The turn was interrupted');
  if (kind === 'thread_rolled_back') return gapEntry(position, 'Earlier turns were rolled back');
  if (kind === 'compacted') return compactionEntry(position, textOf(payload.message));
  const entry = kind === 'item' ? entryOfItem(payload) : null;
  return entry?.blocks.length ? { ...entry, position } : null;
}

function entryOfItem(item: JsonObject): Pick<Entry, 'kind' | 'from' | 'blocks'> | null {
  const id = asString(item.call_id) ?? '';
  const text = textOf(item.content ?? item.output);
  switch (roleOf(item)) {
    case 'mail':
      return ADDED_CONTEXT.test(text)
        ? { kind: 'context', from: 'Codex', blocks: textBlocks(text) }
        : {
            kind: 'mail',
            from: oneLine(asString(item.author) ?? 'user'),
            blocks: textBlocks(text),
          };
    case 'call':
      return { kind: 'model', from: 'model', blocks: [blockOfCall(id, item)] };
    case 'result': {
      const failed = FAILED_CALL.test(text.slice(0, 200));
      return {
        kind: 'result',
        from: 'tool',
        blocks: [{ kind: 'result', id, failed, text: blockText(text) }],
      };
    }
    case 'reply': {
      const thought = textOf(item.summary);
      const thinking: Block[] = thought ? [{ kind: 'thinking', text: blockText(thought) }] : [];
      return {
        kind: 'model',
        from: 'model',
        blocks: item.type === 'reasoning' ? thinking : textBlocks(text),
      };
    }
    default:
      return null;
  }
}

function blockOfCall(id: string, call: JsonObject): Block {
  const input = inputOf(call);
  const block = callBlock(id, asString(call.name) ?? 'tool', input);
  return block.kind === 'call'
    ? { ...block, gist: summariseInput(commandOf(input) ?? input) }
    : block;
}

export function detailsOf(
  { fold }: Thread,
  holders: readonly Holder[],
): Pick<Inspection, 'queued' | 'evidence'> {
  const { turn, header } = fold;
  const ending = turn?.end ? `${turn.end.kind}, ${formatTime(turn.end.at)}` : 'still open';
  const held = holders.map(
    ({ pid, hasLock }) => `process ${pid}, ${hasLock ? 'with its lock' : 'with its rollout open'}`,
  );
  return {
    queued: [],
    evidence: [
      ['Newest turn', turn ? ending : 'none of its own'],
      ['Loaded by', held.join('; ') || 'no process that can be seen'],
      ['Begun by', `Codex ${oneLine(header?.version ?? 'of an unknown version')}`],
    ],
  };
}

/** A point for each of a thread's own model calls. */
export class UsageHistory implements UsageFold {
  readonly points: UsagePoint[] = [];
  private readonly fold = new ThreadFold();
  private readonly counted = new Set<string>();
  private marks: UsagePoint['marks'] = [];

  take(json: JsonObject): void {
    const { fold } = this;
    const row = rowOf(json);
    if (row.kind === 'compacted' && !fold.isInherited(row)) this.marks.push('compaction');
    if (row.kind === 'task_started' && fold.isTurnOpen) this.marks.push('restart');
    fold.take(json);
    const { call, window } = fold.reading;
    if (!call || this.counted.has(call.id)) return;
    this.counted.add(call.id);
    const { marks } = this;
    this.points.push({ tokens: call.input, window, model: fold.model, marks });
    this.marks = [];
  }
}
