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
/** No character above this has a case. */
const LAST_CASED = 0x1e943;

/**
 * Matches wherever the text may be stored: in any case, plain or escaped as JSON, in a string or in
 * UTF-8 that was read as Latin-1. It also matches keys and the like, so a match must be checked.
 */
export function sieveFor(text: string, flags = ''): RegExp {
  let [source, previous] = ['', ''];
  for (const spellings of spellingsOf(text).slice(0, LETTERS)) {
    const [letter = ''] = spellings;
    // The text's own backslashes merge with those of the escapes, so that nothing backtracks.
    if (letter !== '\\') {
      if (source !== '' && !/^[\p{L}\d]{2}$/u.test(previous + letter)) source += COLOURS;
      if (source !== '' && (previous === '\\' || !NEVER_ESCAPED.test(letter)))
        source += BACKSLASHES;
      const forms = spellings.map((spelling) => Array.from(spelling, formsOf).join(BACKSLASHES));
      source += `(?:${forms.join('|')})`;
    }
    previous = letter;
  }
  return new RegExp(source || '\\\\', `i${flags}`);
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
  casedCharacters ??= Array.from({ length: LAST_CASED + 1 }, (_, code) =>
    String.fromCodePoint(code),
  )
    .filter((one) => /\p{Cased}/u.test(one))
    .join('');
  return casedCharacters.match(new RegExp(character, 'giu')) ?? [character];
}
