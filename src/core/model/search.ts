/** What a search asks of a source, and what it gets back. */

export interface Query {
  /** As `cleanText` leaves it. */
  text: string;
  /** Only entries from this time on count, in epoch milliseconds. */
  since: number;
  /** The most hits that are wanted. */
  limit: number;
  /** Confines the search to one agent. */
  id?: string;
}

/** An entry that holds the text. */
export interface Hit {
  /** The entry's `position`. Null in a log that another has replaced, which the inspector does not show. */
  entry: number | null;
  time: number | null;
  /** Who wrote it, or the tool that it calls. */
  from: string;
  /** The id of the call that holds the text, itself or in its result. */
  call: string | null;
  /** One line around the text. */
  excerpt: string;
}

/** One agent's transcript, none of which has been read yet. */
export interface Searchable {
  /** No entry is newer than this. */
  changedAt: number;
  /** Reads no further back than `since`, which may be later than the query's. */
  find(since: number): Promise<Findings>;
}

export interface Findings {
  id: string;
  name: string;
  /** Newest first. Older ones than the query's limit allows may be left out. */
  hits: Hit[];
  /** Names what could not be read, and why. */
  problem: string | null;
}

export interface Searchables {
  transcripts: Searchable[];
  /** A sentence on why some may be missing. */
  gap: string | null;
}

export const LONGEST_TEXT = 1000;

/** Drops the spaces and carriage returns that pasting brings along. Throws if it cannot be searched for. */
export function cleanText(typed: string): string {
  const text = typed.replace(/\r\n?/g, '\n').trim();
  if (text === '') throw new Error('Give some text to search for.');
  if (text.length > LONGEST_TEXT)
    throw new Error(`The text is too long: a search takes up to ${LONGEST_TEXT} characters.`);
  if (/(?![\n\t])\p{Cc}/u.test(text))
    throw new Error('The text holds a control character, which no transcript shows.');
  return text;
}

/** Splits text into letters, each in every spelling: an accent can be part of its letter, or follow it. */
export function spellingsOf(text: string): string[][] {
  return (text.match(/\P{M}\p{M}*|\p{M}+/gu) ?? []).map((letter) => [
    ...new Set([letter, letter.normalize('NFC'), letter.normalize('NFD')]),
  ]);
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Matches the text literally, whatever its case. */
export function patternOf(text: string, flags = ''): RegExp {
  const letters = spellingsOf(text).map((spellings) => spellings.map(escapeRegExp).join('|'));
  return new RegExp(letters.map((letter) => `(?:${letter})`).join(''), `iu${flags}`);
}
