/** A litany agent's record, a page at a time, for the inspector. */

import { join } from 'node:path';
import {
  ENTRIES_PER_PAGE,
  blockText,
  callBlock,
  gapEntry,
  textBlocks,
  type Block,
  type Entry,
  type Inspection,
  type TranscriptPage,
} from '../../core/inspection';
import { unreadable } from '../../core/quote';
import { countOf, formatTime, joinParts, oneLine } from '../../core/text';
import { ifReadable, readTail, readText } from '../../system/files';
import { asObject, asString, parseJson, parseObject, type JsonObject } from '../../system/json';
import type { BranchFiles } from './branch-files';
import { blocksOf, entryNames, parseMail, type EntryName } from './entries';
import type { AgentRecord } from './record';

const STREAM_BYTES = 1024 * 1024;

type NameOf = (id: string) => string | undefined;

/** The entries whose counters come just before `before`. A hole in the counters is a compaction. */
export async function readPage(
  files: BranchFiles,
  before: number,
  nameOf: NameOf,
): Promise<TranscriptPage> {
  const names = entryNames(files.names).filter(({ counter }) => counter < before);
  const start = Math.max(0, names.length - ENTRIES_PER_PAGE);
  const entries: Entry[] = [];
  for (const [index, name] of names.slice(start).entries()) {
    const missing = name.counter - (names[start + index - 1]?.counter ?? 0) - 1;
    if (missing > 0)
      entries.push(
        gapEntry(name.counter - 0.5, `${countOf(missing, 'entry', 'entries')} compacted`),
      );
    entries.push(await readEntry(files, name, nameOf));
  }
  return { entries, older: start === 0 ? null : (names[start]?.counter ?? null) };
}

async function readEntry(
  files: BranchFiles,
  { file, counter, kind, origin }: EntryName,
  nameOf: NameOf,
): Promise<Entry> {
  const path = `messages/${file}`;
  try {
    const { text = '', modifiedAt = null } = (await files.read(path)) ?? {};
    if (kind === 'mail') return mailEntry(counter, text, nameOf(origin) ?? origin, modifiedAt);
    const value = parseJson(text);
    const blocks = asObject(value).tool_use_id === undefined ? blocksOf(value) : [asObject(value)];
    return {
      position: counter,
      kind,
      from: oneLine(origin),
      time: files.worktree === null ? null : modifiedAt,
      blocks: blocks.map(blockOf),
    };
  } catch (error) {
    return gapEntry(counter, unreadable(path, error).gist);
  }
}

function mailEntry(
  position: number,
  text: string,
  sender: string,
  modifiedAt: number | null,
): Entry {
  const { header, body } = parseMail(text);
  const from = joinParts([header.get('from_name') ?? sender, header.get('epitaph')]);
  return {
    position,
    kind: 'mail',
    from,
    time: Date.parse(header.get('deposited_at') ?? '') || modifiedAt,
    blocks: textBlocks(body),
  };
}

function blockOf(block: JsonObject): Block {
  const { type, id, name, input } = block;
  const text = blockText(
    asString(block.text) ?? asString(block.thinking) ?? `(${asString(type) ?? 'unknown block'})`,
  );
  if (type === 'tool_use') return callBlock(asString(id) ?? '', asString(name) ?? '', input);
  const answers = asString(block.tool_use_id);
  if (answers === null) return { kind: type === 'thinking' ? 'thinking' : 'text', text };
  const output = blocksOf(block).map(
    (inner) => asString(inner.text) ?? `(${asString(inner.type) ?? ''})`,
  );
  return {
    kind: 'result',
    id: answers,
    failed: block.is_error === true,
    text: blockText(output.join('\n')),
  };
}

/** What has arrived of a reply that is not committed yet. */
function streamedReply({ step }: AgentRecord): string | null {
  if (step?.ending.kind !== 'killed') return null;
  const events = (
    ifReadable(() => readTail(join(step.folder, 'response.json'), STREAM_BYTES))?.text ?? ''
  )
    .split('\n')
    .map(parseObject);
  const attempt = events.slice(events.findLastIndex(({ type }) => type === 'end') + 1);
  const text = attempt.map(({ delta }) => asString(asObject(delta).text_delta) ?? '').join('');
  return text === '' ? null : blockText(text);
}

export async function inspect(
  record: AgentRecord,
  files: BranchFiles,
  nameOf: NameOf,
): Promise<Inspection> {
  const { paths, tail, step, inbox } = record;
  const evidence: Inspection['evidence'] = [['Lock', paths.inbox]];
  if (tail.newest)
    evidence.unshift([
      'Newest entry',
      `${files.locate(`messages/${tail.newest.file}`)}, ${formatTime(tail.newestAt)}`,
    ]);
  if (step)
    evidence.push([
      'Last model call',
      `${join(step.folder, 'response.json')}, ${step.ending.kind === 'killed' ? 'unfinished' : step.ending.kind}, ${formatTime(step.writtenAt)}`,
    ]);
  return {
    ...(await readPage(files, Infinity, nameOf)),
    queued: inbox.map(({ path, sender, at }, index) =>
      mailEntry(index, ifReadable(() => readText(path))?.text ?? '', nameOf(sender) ?? sender, at),
    ),
    streaming: streamedReply(record),
    evidence,
  };
}
