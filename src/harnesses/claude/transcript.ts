/** Shows a session in the inspector: its entries, and a point on the chart for each model call. */

import type { Block, Entry, Inspection, UsagePoint } from '../../core/model/inspection';
import { formatTime, oneLine } from '../../core/wording/text';
import { asObject, asString, type JsonObject } from '../../system/json';
import { blockText, callBlock, compactionEntry, textBlocks } from '../kit/entries';
import type { UsageFold } from '../kit/history';
import type { PagedRow } from '../kit/pages';
import type { SessionFold } from './fold';
import type { Holder } from './registry';
import {
  blocksOf,
  incomingText,
  isFiller,
  kindOf,
  modelOf,
  promptTokensOf,
  replyIdOf,
  textIn,
  textOf,
  timeOf,
} from './rows';

/** Returns one entry for each reply, though each of its blocks has a row of its own. */
export function entriesOf(rows: Iterable<PagedRow>): { entries: Entry[] } {
  const entries: Entry[] = [];
  let replyId: string | null = null;
  for (const { row, position } of rows) {
    const entry = entryOf(row, position);
    if (!entry) continue;
    const id = entry.kind === 'model' ? replyIdOf(row) : null;
    if (id !== null && id === replyId) entries.at(-1)?.blocks.push(...entry.blocks);
    else entries.push(entry);
    replyId = id;
  }
  return { entries };
}

function entryOf(row: JsonObject, position: number): Entry | null {
  const entry = (kind: Entry['kind'], from: string, text?: string): Entry => ({
    position,
    time: timeOf(row),
    kind,
    from: oneLine(from),
    blocks: text === undefined ? blocksOf(row).flatMap(blockOf) : textBlocks(text),
  });
  const attachment = asObject(row.attachment);
  const kind = kindOf(row);
  if (kind === 'reply') return entry('model', modelOf(row) ?? 'model');
  if (kind === 'result') return entry('result', 'tool');
  if (kind === 'message') return entry('mail', senderOf(row));
  if (kind !== null) return entry('context', kind);
  if (row.isCompactSummary) return compactionEntry(position, textOf(row));
  if (row.type === 'user') return entry('context', 'Claude Code');
  if (attachment.type === 'queued_command')
    return entry('mail', senderOf(attachment), incomingText(row));
  const notice = asString(row.content) ?? asString(asObject(row.error).formatted);
  const isNotice = row.type === 'system' && row.subtype !== 'compact_boundary' && notice !== null;
  return isNotice ? entry('context', asString(row.subtype) ?? 'system', notice) : null;
}

function senderOf({ origin }: JsonObject): string {
  const kind = asString(asObject(origin).kind) ?? 'human';
  return kind === 'human' ? 'user' : kind;
}

function blockOf(block: JsonObject): Block[] {
  const text = (field: string): string => asString(block[field]) ?? '';
  switch (block.type) {
    case 'thinking':
      return text('thinking') === ''
        ? []
        : [{ kind: 'thinking', text: blockText(text('thinking')) }];
    case 'tool_use':
      return [callBlock(text('id'), text('name'), block.input)];
    case 'tool_result': {
      const [id, failed] = [text('tool_use_id'), block.is_error === true];
      return [{ kind: 'result', id, failed, text: blockText(textIn(block.content)) }];
    }
    default:
      return textBlocks(block.type === 'image' ? '[An image]' : text('text'));
  }
}

export function detailsOf(
  { turn, version, changedAt }: SessionFold,
  holders: readonly Holder[],
): Pick<Inspection, 'queued' | 'evidence'> {
  const processes = holders.map(({ pid, status }) => `process ${pid}, ${status ?? 'no status'}`);
  return {
    queued: turn.queue.map(({ text, at }, position) => ({
      position,
      time: at,
      kind: 'mail',
      from: 'user',
      blocks: textBlocks(text),
    })),
    evidence: [
      ['Newest entry', `${turn.error ? 'error' : (turn.last ?? 'none')}, ${formatTime(changedAt)}`],
      ['Open in', oneLine(processes.join('; ')) || 'no process in its registry'],
      ['Written by', oneLine(`Claude Code ${version ?? ''}`)],
    ],
  };
}

export class UsageHistory implements UsageFold {
  readonly points: UsagePoint[] = [];
  private readonly marks = new Set<UsagePoint['marks'][number]>();
  private replyId: string | null = null;

  constructor(private readonly windowOf: (model: string | null) => number | null) {}

  take(row: JsonObject): void {
    if (row.subtype === 'compact_boundary') this.marks.add('compaction');
    // The cost is written as a process exits, and the filler as the next one takes over from a killed one.
    if (row.type === 'cost-state' || isFiller(row)) this.marks.add('restart');
    if (kindOf(row) !== 'reply') return;
    // The rows of one reply repeat its usage, so each replaces the point of the one before.
    const earlier = replyIdOf(row) === this.replyId ? this.points.pop() : undefined;
    const model = modelOf(row);
    this.points.push({
      tokens: promptTokensOf(row),
      window: this.windowOf(model),
      model,
      marks: earlier?.marks ?? [...this.marks],
    });
    this.marks.clear();
    this.replyId = replyIdOf(row);
  }
}
