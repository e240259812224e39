import type { Call, LastWords, Quote } from '../../core/model/vocabulary';
import { GitError } from '../../system/git-objects';
import { asObject, isObject, parseJson, type JsonObject } from '../../system/json';
import { pacer } from '../../system/pace';
import { lastWordsOf } from '../kit/last-words';
import { unreadable } from '../kit/quote';
import type { BranchFiles } from './branch-files';
import {
  answeredIds,
  callsOf,
  entryNames,
  hasContent,
  isCompacted,
  parseMail,
  spokenText,
  type EntryName,
} from './entries';
import { promptTokens } from './usage';

const MAIL_HEAD_LENGTH = 128;
const HEADER_BYTES = 2048;
/** How many model entries are searched for a real count, when the newest has only zeros. */
const USAGE_LOOKBACK = 5;

export interface DeliveredMail {
  /** When it was sent. */
  at: number;
  /** When its file, or else its branch, was last written. */
  writtenAt: number;
  /** Enough of its start to recognise it in a request. */
  head: string;
  /** Set on an agent's result, which asks for no reply: the commit at which it ended. */
  terminalRef: string | null;
}

/** The end of a transcript, back to its newest model entry. */
export interface Tail {
  newest: EntryName | null;
  newestAt: number;
  model: string | null;
  /** The newest model entry's file, unless that entry is empty. */
  reply: string | null;
  /** The newest entry is an empty answer to a message from the person or another agent. */
  emptyAnswer: boolean;
  /** Set if the newest entry is the model's, and calls no tool. */
  lastWords: LastWords | undefined;
  usage: JsonObject | null;
  unanswered: Call[];
  /** The newest message that came after the model entry. */
  mail: DeliveredMail | null;
  /** The file of the newest message from each descendant, anywhere in the transcript. */
  fromDescendants: ReadonlyMap<string, string>;
  compacted: boolean;
  whyUnreadable: Quote | null;
}

export const EMPTY_TAIL: Readonly<Tail> = {
  newest: null,
  newestAt: 0,
  model: null,
  reply: null,
  emptyAnswer: false,
  lastWords: undefined,
  usage: null,
  unanswered: [],
  mail: null,
  fromDescendants: new Map(),
  compacted: false,
  whyUnreadable: null,
};

/** What is needed of a model entry or a tool result, since the whole may be many megabytes. */
interface EntrySummary {
  at: number;
  answers: string[];
  calls: Call[];
  hasContent: boolean;
  text: string;
  usage: JsonObject | null;
}

export async function readTranscriptTail(files: BranchFiles, id: string): Promise<Tail> {
  const entries = entryNames(files.names);
  const tail: Tail = {
    ...EMPTY_TAIL,
    newest: entries.at(-1) ?? null,
    fromDescendants: mailFromDescendants(entries, id),
    compacted: isCompacted(entries),
  };
  const answered = new Set<string>();
  const pace = pacer();
  for (const [age, { file, kind, origin }] of entries.reverse().entries()) {
    try {
      if (kind === 'mail') {
        tail.mail ??= await readDeliveredMail(files, file);
        tail.newestAt ||= tail.mail?.writtenAt ?? 0;
        continue;
      }
      const entry = await readEntrySummary(files, file);
      // A compaction may delete it between the listing and the read.
      if (!entry) continue;
      tail.newestAt ||= entry.at;
      if (kind === 'model') {
        const unanswered = entry.calls.filter((call) => !answered.has(call.id));
        const reply = entry.hasContent ? file : null;
        const before = entries[age + 1];
        const emptyAnswer =
          age === 0 && !reply && before?.kind === 'mail' && !before.origin.startsWith(id);
        const usage = isAllZero(entry.usage)
          ? ((await readRealUsage(files, entries.slice(age + 1))) ?? entry.usage)
          : entry.usage;
        const lastWords =
          age === 0 && entry.calls.length === 0 ? lastWordsOf(entry.text) : undefined;
        return { ...tail, model: origin, reply, emptyAnswer, lastWords, usage, unanswered };
      }
      for (const answer of entry.answers) answered.add(answer);
      await pace();
    } catch (error) {
      if (error instanceof GitError) throw error;
      return { ...tail, whyUnreadable: unreadable(files.locate(`messages/${file}`), error) };
    }
  }
  return tail;
}

function isAllZero(usage: JsonObject | null): boolean {
  return usage !== null && Object.values(usage).includes(0) && promptTokens(usage).tokens === null;
}

/** Returns the newest usage that is not all zeros. `older` is sorted newest first. */
async function readRealUsage(
  files: BranchFiles,
  older: readonly EntryName[],
): Promise<JsonObject | null> {
  for (const { file } of older.filter(({ kind }) => kind === 'model').slice(0, USAGE_LOOKBACK)) {
    const usage = (await readEntrySummary(files, file).catch(() => null))?.usage ?? null;
    if (!isAllZero(usage)) return usage;
  }
  return null;
}

function mailFromDescendants(entries: readonly EntryName[], id: string): Tail['fromDescendants'] {
  const mail = entries.filter(({ kind, origin }) => kind === 'mail' && origin.startsWith(`${id}-`));
  if (mail.length === 0) return EMPTY_TAIL.fromDescendants;
  return new Map(mail.map(({ origin, file }) => [origin, file]));
}

export async function readDeliveredMail(
  files: BranchFiles,
  file: string,
): Promise<DeliveredMail | null> {
  const entry = await files.read(`messages/${file}`, HEADER_BYTES);
  if (!entry) return null;
  const { header } = parseMail(entry.text);
  const stated = Date.parse(header.get('deposited_at') ?? '');
  return {
    at: files.worktree === null && stated ? stated : entry.modifiedAt,
    writtenAt: entry.modifiedAt,
    head: entry.text.slice(0, MAIL_HEAD_LENGTH),
    terminalRef: header.get('terminal_ref') ?? null,
  };
}

async function readEntrySummary(files: BranchFiles, file: string): Promise<EntrySummary | null> {
  const entry = await files.read(`messages/${file}`);
  if (!entry) return null;
  const value = parseJson(entry.text);
  if (typeof value !== 'object' || value === null) throw new Error('it is not an entry');
  const { usage } = asObject(value);
  return {
    at: entry.modifiedAt,
    answers: answeredIds(value),
    calls: callsOf(value),
    hasContent: hasContent(value),
    text: spokenText(value),
    usage: isObject(usage) ? countersOf(usage) : null,
  };
}

function countersOf(usage: JsonObject): JsonObject {
  const counters: Record<string, number> = {};
  for (const name of Object.keys(usage)) {
    const value = usage[name];
    if (typeof value === 'number') counters[name] = value;
  }
  return counters;
}

/**
 * Returns who gets the next answer: the newest sender, leaving out results and the agent's own
 * notes.
 */
export async function readLastSender(files: BranchFiles, id: string): Promise<string | null> {
  for (const { file, kind, origin } of entryNames(files.names).reverse()) {
    if (kind !== 'mail' || origin === id) continue;
    if ((await readDeliveredMail(files, file))?.terminalRef === null) return origin;
  }
  return null;
}

/** Whether the newest entry is the model's, and calls no tool. */
export function isFinished({ newest, unanswered, whyUnreadable }: Tail): boolean {
  return newest?.kind === 'model' && unanswered.length === 0 && !whyUnreadable;
}
