/** An agent's stream, a page at a time, for the inspector. */

import type { Entry, Inspection, TranscriptPage } from '../../core/model/inspection';
import { formatTime, oneLine } from '../../core/wording/text';
import { asCount, asObject, asString } from '../../system/json';
import { blockText, callBlock, compactionEntry, stretchBefore, textBlocks } from '../kit/entries';
import { roleOf, type StreamEvent } from './events';
import type { AgentStream } from './stream';

/** `before` counts the stream's checkpoints. */
export async function readPage(stream: AgentStream, before: number): Promise<TranscriptPage> {
  const { from, to, older } = stretchBefore(stream.checkpoints, before);
  const events = await stream.read(from, to);
  return {
    entries: events.flatMap((event) => entryOf(event) ?? []),
    older,
  };
}

function entryOf({ type, payload, offset: position, time }: StreamEvent): Entry | null {
  const id = asString(payload.executionId) ?? String(asCount(payload.requestOffset) ?? position);
  if (type === 'capability-host/script-run-requested') {
    return {
      position,
      time,
      kind: 'model',
      from: 'script',
      blocks: [callBlock(id, 'script', payload.code)],
    };
  }
  if (type === 'capability-host/script-run-settled') {
    const { status, result, error } = asObject(payload.settlement);
    const text = blockText(asString(error) ?? JSON.stringify(error ?? result ?? null, null, 2));
    return {
      position,
      time,
      kind: 'result',
      from: 'script',
      blocks: [{ kind: 'result', id, failed: status === 'failed', text }],
    };
  }
  if (type !== 'agents/context-added') return null;
  const content = asString(payload.content) ?? '';
  if (payload.compaction !== undefined) return compactionEntry(position, content);
  const role = roleOf(payload);
  const actor = asString(asObject(payload.actor).type);
  const kind =
    role === 'assistant'
      ? 'model'
      : role === 'user' || (actor !== null && actor !== 'script')
        ? 'mail'
        : 'context';
  return {
    position,
    time,
    kind,
    from: oneLine(asString(payload.key) ?? actor ?? role),
    blocks: textBlocks(content),
  };
}

export async function inspect(stream: AgentStream, id: string): Promise<Inspection> {
  const { pending, open, settled, mail } = stream.fold.loop;
  const page = await readPage(stream, Infinity);
  const isQueued = ({ position }: Entry): boolean => mail.has(position);
  const evidence: Inspection['evidence'] = [['Stream', id]];
  if (pending)
    evidence.push(['Pending trigger', `offset ${pending.offset}, ${formatTime(pending.time)}`]);
  if (open)
    evidence.push(['Open request', `offset ${open.offset}, expires ${formatTime(open.expiresAt)}`]);
  if (settled)
    evidence.push([
      'Last settlement',
      `offset ${settled.offset}, ${settled.reason ?? settled.status}, ${formatTime(settled.time)}`,
    ]);
  return {
    ...page,
    entries: page.entries.filter((entry) => !isQueued(entry)),
    queued: page.entries.filter(isQueued),
    streaming: null,
    evidence,
  };
}
