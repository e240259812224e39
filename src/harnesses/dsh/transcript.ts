/** Shows a session in the inspector. */

import type { Block, Entry, Inspection } from '../../core/model/inspection';
import { formatTime, oneLine } from '../../core/wording/text';
import { asObject, asString } from '../../system/json';
import { blockText, callBlock, compactionEntry, textBlocks } from '../kit/entries';
import type { PagedRow } from '../kit/pages';
import {
  callsOf,
  eventsOf,
  inputOf,
  isChunk,
  isMail,
  messageOf,
  resultsOf,
  senderKind,
  streamedText,
  textOf,
  type SessionEvent,
} from './events';
import type { SessionFold } from './fold';

export function entriesOf(rows: Iterable<PagedRow>): { entries: Entry[]; streaming: string } {
  const entries: Entry[] = [];
  let streaming = '';
  for (const event of eventsOf(rows)) {
    if (isChunk(event)) streaming += streamedText(event);
    else if (/^(assistant|step|llm)\//.test(event.type)) streaming = '';
    const entry = entryOf(event);
    if (entry) entries.push(entry);
  }
  return { entries, streaming };
}

function entryOf(event: SessionEvent): Entry | null {
  const { type, surface, time } = event;
  const position = event.seq ?? 0;
  const message = messageOf(event);
  const text = textOf(message, 'text', '\n\n');
  if (!surface || type === 'system/message') return null;
  if (surface !== 'append') return type === 'user/message' ? compactionEntry(position, text) : null;
  if (type === 'tool/result') {
    const blocks = resultsOf(message).map((result): Block => ({
      ...result,
      kind: 'result',
      text: blockText(result.text),
    }));
    return { position, time, kind: 'result', from: 'tool', blocks };
  }
  if (type !== 'assistant/message') {
    return {
      position,
      time,
      kind: isMail(message) ? 'mail' : 'context',
      from: oneLine(senderKind(message)),
      blocks: textBlocks(text),
    };
  }
  const reasoning = textOf(message, 'reasoning', '\n\n');
  const blocks: Block[] = [
    ...(reasoning === '' ? [] : [{ kind: 'thinking' as const, text: blockText(reasoning) }]),
    ...textBlocks(text),
    ...callsOf(message).map((call) => callBlock(call.id, call.name, inputOf(call))),
  ];
  return {
    position,
    time,
    kind: 'model',
    from: oneLine(asString(asObject(message.source).model) ?? 'model'),
    blocks,
  };
}

export function detailsOf(
  fold: SessionFold,
  lock: string,
): Pick<Inspection, 'queued' | 'evidence'> {
  const turn = fold.turnOpen
    ? 'still open'
    : (fold.turnEnd?.kind ?? 'none yet') || 'no reason given';
  return {
    queued: fold.queued.map(({ seq, sender, text }) => ({
      position: seq,
      kind: 'mail',
      from: oneLine(sender),
      time: null,
      blocks: textBlocks(text),
    })),
    evidence: [
      ['Newest event', `seq ${fold.nextSeq - 1}, ${formatTime(fold.changedAt)}`],
      ['Newest turn', turn],
      ['Lock', lock],
    ],
  };
}
