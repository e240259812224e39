/** Tells where a log may hold some text, without decoding or parsing it. */

import { escapeRegExp, spellingsOf } from '../../core/model/search';

/** A longer text is told by its start, which is rare enough. */
const LETTERS = 60;
/** No JSON writer escapes these. */
const NEVER_ESCAPED = /^[a-z\d ]$/i;
/** One backslash for an escape, and more where JSON is stored inside a JSON string. */
const BACKSLASHES = '\\\\*';
/** Colour codes, which a transcript leaves out. They are looked for only between words. */
const COLOURS = `(?:(?:${BACKSLASHES}u001b|\\x1b)\\[[\\d;]*[mK])*`;
const SHORT_ESCAPES: Readonly<Record<string, string>> = {
  '\n': `(?:r${BACKSLASHES}|\\r)?[n\\n]|[r\\r]`,
  '\t': 't',
};
/** The code points among which Unicode has pairs of cases. */
const CASED_RANGES = [
  [0x41, 0x2e00],
  [0xa640, 0xac00],
  [0xfb00, 0x11900],
  [0x16e00, 0x16f00],
  [0x1e900, 0x1ea00],
] as const;

/**
 * Finds where the text may be stored: in any case, plain or escaped as JSON, in a string or in UTF-8
 * that was read as Latin-1. It also finds keys and the like, so each place must be checked.
 */
export class Sieve {
  private readonly whole: RegExp;
  /** Its runs of ASCII letters and digits. A match needs each, and such a plain pattern is found several times faster. */
  private readonly words: RegExp[];
  /** For each of its letters, some byte sequences of which a match needs one. */
  private readonly letters: Buffer[][];

  constructor(text: string) {
    const letters = spellingsOf(text).slice(0, LETTERS);
    this.whole = new RegExp(wholeSourceOf(letters), 'gi');
    this.letters = letters.filter(([letter = '']) => /^[\p{L}\d]/u.test(letter)).map(tracesOf);
    const start = letters.map(([letter]) => letter).join('');
    const words = start.match(/(?:[A-Za-z\d](?!\p{M})){3,}/gu) ?? [];
    this.words = words.toSorted((a, b) => b.length - a.length).map((word) => new RegExp(word, 'i'));
  }

  /** Whether one of its letters is missing altogether, which is the quickest test of all. */
  rulesOut(bytes: Buffer): boolean {
    return lacksOne(this.letters, (traces) => traces.some((trace) => bytes.includes(trace)));
  }

  /** Returns the first such place, or -1. */
  firstIn(stored: string): number {
    return lacksOne(this.words, (word) => word.test(stored)) ? -1 : this.nextIn(stored, 0);
  }

  nextIn(stored: string, from: number): number {
    this.whole.lastIndex = from;
    return this.whole.exec(stored)?.index ?? -1;
  }
}

/** Moves the missing part to the front, since it is likely to be missing next time too. */
function lacksOne<Part>(parts: Part[], isPresent: (part: Part) => boolean): boolean {
  const missing = parts.findIndex((part) => !isPresent(part));
  if (missing > 0) parts.unshift(...parts.splice(missing, 1));
  return missing !== -1;
}

/** The last character of each spelling in each case, and the start of an escape if it may have one. */
function tracesOf(spellings: readonly string[]): Buffer[] {
  const traces = spellings.flatMap((spelling) => {
    const last = Array.from(spelling).at(-1) ?? '';
    const isPlain = NEVER_ESCAPED.test(last);
    return isPlain ? [last.toLowerCase(), last.toUpperCase()] : [...casesOf(last), '\\u'];
  });
  return [...new Set(traces)].map((trace) => Buffer.from(trace));
}

function wholeSourceOf(letters: readonly string[][]): string {
  let [source, previous] = ['', ''];
  for (const spellings of letters) {
    const [letter = ''] = spellings;
    // The text's own backslashes merge with those of the escapes, so that nothing backtracks.
    if (letter !== '\\') {
      if (source !== '' && !/^[\p{L}\p{M}\d]+$/u.test(previous + letter)) source += COLOURS;
      if (source !== '' && (previous === '\\' || !NEVER_ESCAPED.test(letter)))
        source += BACKSLASHES;
      source += `(?:${spellings.map((one) => Array.from(one, formsOf).join(BACKSLASHES)).join('|')})`;
    }
    previous = letter;
  }
  return source || '\\\\';
}

/** The ways to store one character, less the backslash that an escape begins with. */
function formsOf(character: string): string {
  if (NEVER_ESCAPED.test(character)) return character;
  const forms = casesOf(character).flatMap((one) => [
    escapeRegExp(one),
    escapeRegExp(Buffer.from(one).toString('latin1')),
    one
      .split('')
      .map((unit) => `u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
      .join(BACKSLASHES),
  ]);
  return `(?:${[...new Set([...forms, SHORT_ESCAPES[character] ?? []].flat())].join('|')})`;
}

let casedCharacters: string | undefined;

/** Asks the regular expression engine, since changing case misses some, such as the final ς of σ. */
function casesOf(character: string): string[] {
  if (!/\p{Cased}/u.test(character)) return [character];
  casedCharacters ??= CASED_RANGES.flatMap(([from, to]) =>
    Array.from({ length: to - from }, (_, index) => String.fromCodePoint(from + index)),
  ).join('');
  return [character, ...(casedCharacters.match(new RegExp(character, 'giu')) ?? [])];
}
