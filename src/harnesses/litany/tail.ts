import { unreadable } from '../../core/quote';
import type { Call, Quote } from '../../core/vocabulary';
import { GitError } from '../../system/git-objects';
import { asObject, isObject, parseJson, type JsonObject } from '../../system/json';
import type { BranchFiles } from './branch-files';
import { answeredIds, callsOf, entryNames, parseMail, type EntryName } from './entries';

const MAIL_HEAD_BYTES = 512;

export interface DeliveredMail {
  at: number;
  /** Enough of its start to recognise it in a request. */
  head: string;
}

/** The end of a transcript, back to its newest model entry. */
export interface Tail {
  newest: EntryName | null;
  newestAt: number;
  model: string | null;
  usage: JsonObject | null;
  unanswered: Call[];
  /** The newest message that came after the model entry. */
  mail: DeliveredMail | null;
  damage: Quote | null;
}

export const EMPTY_TAIL: Readonly<Tail> = {
  newest: null,
  newestAt: 0,
  model: null,
  usage: null,
  unanswered: [],
  mail: null,
  damage: null,
};

export async function readTranscriptTail(files: BranchFiles): Promise<Tail> {
  const entries = entryNames(files.names).reverse();
  const newest = entries[0] ?? null;
  const tail: Tail = { ...EMPTY_TAIL, newest };
  const answered = new Set<string>();
  for (const { file, kind, origin } of entries) {
    if (kind === 'mail' && tail.mail) continue;
    const path = `messages/${file}`;
    try {
      const entry = await files.read(path, kind === 'mail' ? MAIL_HEAD_BYTES : undefined);
      // A compaction may delete it between the listing and the read.
      if (!entry) continue;
      tail.newestAt ||= entry.modifiedAt;
      if (kind === 'mail') {
        const stated = Date.parse(parseMail(entry.text).header.get('deposited_at') ?? '');
        const at = files.worktree === null && stated ? stated : entry.modifiedAt;
        tail.mail = { at, head: entry.text.slice(0, MAIL_HEAD_BYTES / 4) };
        continue;
      }
      const value = parseJson(entry.text);
      if (typeof value !== 'object' || value === null) throw new Error('it is not an entry');
      if (kind === 'result') {
        for (const id of answeredIds(value)) answered.add(id);
        continue;
      }
      const { usage } = asObject(value);
      const unanswered = callsOf(value).filter(({ id }) => !answered.has(id));
      return { ...tail, model: origin, usage: isObject(usage) ? usage : null, unanswered };
    } catch (error) {
      if (error instanceof GitError) throw error;
      return { ...tail, damage: unreadable(files.locate(path), error) };
    }
  }
  return tail;
}
