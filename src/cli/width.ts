/** Text as a terminal lays it out, where a Chinese character or an emoji takes two columns. */

import { eastAsianWidth } from 'get-east-asian-width';

/** Nearly all text is this, and needs no segmenting. */
const NARROW = /^[ -~·…]*$/;
const EMOJI = /\p{Emoji_Presentation}|\p{Emoji}\ufe0f/u;
const INVISIBLE = /^[\p{Mark}\p{Default_Ignorable_Code_Point}]+$/u;

let segmenter: Intl.Segmenter | undefined;

function charactersOf(text: string): string[] {
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

function widthOfCharacter(character: string): number {
  if (INVISIBLE.test(character)) return 0;
  return EMOJI.test(character) ? 2 : eastAsianWidth(character.codePointAt(0) ?? 0);
}

export function widthOf(text: string): number {
  if (NARROW.test(text)) return text.length;
  return charactersOf(text).reduce((sum, character) => sum + widthOfCharacter(character), 0);
}

/** The spaces that fill a column of `width` beside `text`. */
export function paddingFor(text: string, width: number): string {
  return ' '.repeat(Math.max(0, width - widthOf(text)));
}

/** The longest start of `text` that fits. */
function startOf(text: string, width: number): string {
  if (NARROW.test(text)) return text.slice(0, width);
  let used = 0;
  return charactersOf(text)
    .filter((character) => (used += widthOfCharacter(character)) <= width)
    .join('');
}

/** `text`, cut with an ellipsis if it is wider than `width`. */
export function cutTo(text: string, width: number): string {
  return width === Infinity || widthOf(text) <= width ? text : `${startOf(text, width - 1)}…`;
}

/** Breaks a line at spaces, and within Chinese. A path or an address stays whole, so that it can be copied. */
export function wrap(text: string, width: number): string[] {
  if (width === Infinity || widthOf(text) <= width) return [text];
  const lines: string[] = [];
  let line = '';
  for (const piece of text.split(/(?<= )(?! )|(?<=[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])(?=\p{L})/u)) {
    if (line.trim() !== '' && widthOf(line + piece.trimEnd()) > width) {
      lines.push(line.trimEnd());
      line = '';
    }
    line += piece;
  }
  return [...lines, line.trimEnd()];
}

/** Wraps each line to the terminal, and indents what runs over a little further than its line. */
export function fitLines(text: string, columns = Infinity): string {
  if (columns === Infinity) return text;
  return text.replace(/^( *)(.+)$/gm, (line: string, indent: string, rest: string) =>
    widthOf(line) <= columns
      ? line
      : indent + wrap(rest, columns - indent.length - 2).join(`\n${indent}  `),
  );
}
