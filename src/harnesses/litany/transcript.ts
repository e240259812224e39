/** A litany agent's record, a page at a time, for the inspector. */

import { join } from 'node:path';
import type {
  Block,
  Entry,
  InnerPage,
  Inspection,
  TranscriptPage,
} from '../../core/model/inspection';
import { countOf, formatTime, joinParts, oneLine } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import { ifReadable } from '../../system/files';
import type { Git } from '../../system/git';
import { asObject, asString, parseJson, parseObject, type JsonObject } from '../../system/json';
import type { Log } from '../../system/log';
import { pacer } from '../../system/pace';
import { readTail, readText, type FileText } from '../../system/read';
import { ENTRIES_PER_PAGE, blockText, callBlock, gapEntry, textBlocks } from '../kit/entries';
import { unreadable } from '../kit/quote';
import type { BranchFiles } from './branch-files';
import { blocksOf, entryNames, parseMail, type EntryName } from './entries';
import type { AgentRecord } from './record';
import { AGENT_REFS } from './ref-listing';

const STREAM_BYTES = 1024 * 1024;
const SUMMARIES_SHOWN = 10;
const SUMMARY_BYTES = 256 * 1024;

/** One agent's transcript, and what is needed to present it. */
export interface Transcript {
  id: string;
  files: BranchFiles;
  git: Git;
  log: Log;
  nameOf: (id: string) => string | undefined;
}

/** The entries whose counters come just before `before`. A hole in the counters is a compaction. */
export async function readPage(transcript: Transcript, before: number): Promise<TranscriptPage> {
  const { files } = transcript;
  const all = entryNames(files.names);
  const end = all.filter(({ counter }) => counter < before).length;
  const start = Math.max(0, end - ENTRIES_PER_PAGE);
  const newestGap = newestGapOf(all);
  const times = newestGap ? await readEntryTimes(transcript, all.length - start) : null;
  const entries: Entry[] = [];
  const pace = pacer();
  for (const [offset, name] of all.slice(start, end).entries()) {
    const missing = missingBefore(name, start + offset, all);
    if (missing > 0) {
      const gap = gapEntry(name.counter - 0.5, `${countOf(missing, 'entry', 'entries')} compacted`);
      // The record does not say which hole a summary belongs to, so all are shown at the newest.
      entries.push(name === newestGap ? { ...gap, blocks: await readSummaries(transcript) } : gap);
    }
    entries.push(await readEntry(transcript, name, times));
    await pace();
  }
  return { entries, older: start === 0 ? null : (all[start]?.counter ?? null) };
}

/** The page that holds the first entry at or after `position`. */
export async function readPageFrom(transcript: Transcript, position: number): Promise<InnerPage> {
  const later = entryNames(transcript.files.names).filter(({ counter }) => counter >= position);
  const newer = later[ENTRIES_PER_PAGE]?.counter ?? null;
  return { ...(await readPage(transcript, newer ?? Infinity)), newer };
}

function missingBefore({ counter }: EntryName, index: number, all: readonly EntryName[]): number {
  return counter - (all[index - 1]?.counter ?? 0) - 1;
}

/** Returns the entry after the newest compaction. */
export function newestGapOf(all: readonly EntryName[]): EntryName | undefined {
  return all.findLast((name, index) => missingBefore(name, index, all) > 0);
}

/** Oldest first. */
export async function summaryPaths(files: BranchFiles): Promise<string[]> {
  return (await files.list('summary'))
    .filter((name) => /^\d+\.md$/.test(name))
    .sort((a, b) => parseInt(a, 10) - parseInt(b, 10))
    .map((name) => `summary/${name}`);
}

/** The newest summaries, oldest first. One that cannot be read is left out. */
async function readSummaries({ files, log }: Transcript): Promise<Block[]> {
  const skip = (path: string) => (): null => {
    log.warn(`${files.locate(path)} cannot be read`);
    return null;
  };
  const paths = (await summaryPaths(files).catch(skip('summary'))) ?? [];
  const blocks: Block[] = [];
  for (const path of paths.slice(-SUMMARIES_SHOWN)) {
    const summary = await files.read(path, SUMMARY_BYTES).catch(skip(path));
    blocks.push(...textBlocks(summary?.text ?? ''));
  }
  return blocks;
}

/**
 * When each of the newest `count` entries was written, by its counter. A compaction rewrites the
 * files, but the commits that it replays keep their author dates. Those that it squashes have none.
 */
export async function readEntryTimes(
  { id, git, log }: Pick<Transcript, 'id' | 'git' | 'log'>,
  count: number,
): Promise<Map<number, number>> {
  const lines = await git
    .lines([
      'rev-list',
      `--max-count=${count}`,
      '--grep=^transcript [0-9]',
      '--format=%at %s',
      AGENT_REFS + id,
      '--',
    ])
    .catch((error: unknown) => {
      log.warn(`the commit times of ${id} cannot be read: ${errorMessage(error)}`);
      return [];
    });
  const times = new Map<number, number>();
  for (const line of lines) {
    const [, seconds, counter, author] = /^(\d+) transcript (\d+): .* \[(\S+)\]$/.exec(line) ?? [];
    if (author === id) times.set(Number(counter), Number(seconds) * 1000);
  }
  return times;
}

async function readEntry(
  transcript: Transcript,
  name: EntryName,
  times: ReadonlyMap<number, number> | null,
): Promise<Entry> {
  const { files, log } = transcript;
  const path = `messages/${name.file}`;
  try {
    return entryOf(transcript, name, await files.read(path), times);
  } catch (error) {
    log.warn(`${files.locate(path)} cannot be read`);
    return gapEntry(name.counter, unreadable(path, error).gist);
  }
}

/**
 * Throws if the file is corrupt. `times` replaces the files' own times, where a compaction has
 * rewritten those.
 */
export function entryOf(
  { files, nameOf }: Pick<Transcript, 'files' | 'nameOf'>,
  { counter, kind, origin }: EntryName,
  file: FileText | null,
  times: ReadonlyMap<number, number> | null,
): Entry {
  const { text = '', modifiedAt = null } = file ?? {};
  const fileTime = files.worktree === null ? null : modifiedAt;
  const time = times ? (times.get(counter) ?? null) : fileTime;
  if (kind === 'mail') return mailEntry(counter, text, nameOf(origin) ?? origin, time);
  const value = parseJson(text);
  const blocks = asObject(value).tool_use_id === undefined ? blocksOf(value) : [asObject(value)];
  return { position: counter, kind, from: oneLine(origin), time, blocks: blocks.map(blockOf) };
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

export async function inspect(record: AgentRecord, transcript: Transcript): Promise<Inspection> {
  const { files, nameOf } = transcript;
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
    ...(await readPage(transcript, Infinity)),
    queued: inbox.map(({ path, sender, at }, index) =>
      mailEntry(index, ifReadable(() => readText(path))?.text ?? '', nameOf(sender) ?? sender, at),
    ),
    streaming: streamedReply(record),
    evidence,
  };
}
