/** Finds some text in a transcript's entries. */

import type { Block, Entry } from '../../core/model/inspection';
import { patternOf, type Hit } from '../../core/model/search';
import { oneLine, plain } from '../../core/wording/text';
import { ifReadable } from '../../system/files';
import { parseJson } from '../../system/json';
import { withWholeBlocks } from './entries';
import { Sieve } from './sieve';

/** How many characters an excerpt has before the text, and in all. */
const LEAD = 30;
const EXCERPT_LENGTH = 160;

export class Needle {
  private readonly pattern: RegExp;
  readonly sieve: Sieve;

  constructor(text: string) {
    this.pattern = patternOf(text);
    this.sieve = new Sieve(text);
  }

  /** Returns a hit for each entry that holds the text. They are built here, so that no block is cut short. */
  hitsIn(build: () => readonly Entry[]): Hit[] {
    return withWholeBlocks(build).flatMap((entry) => this.hitIn(entry) ?? []);
  }

  private hitIn({ position, time, from, blocks }: Entry): Hit | null {
    for (const block of blocks)
      for (const text of textsOf(block)) {
        const at = text.search(this.pattern);
        if (at === -1) continue;
        return {
          entry: position,
          time,
          from: block.kind === 'call' ? block.tool : from,
          call: 'id' in block ? block.id : null,
          excerpt: excerptOf(text, at),
        };
      }
    return null;
  }
}

/** A call's input counts by its values, not its keys or escapes. A result may be JSON or not, and counts both ways. */
function* textsOf(block: Block): Generator<string> {
  if (block.kind !== 'call') yield block.text;
  if (block.kind !== 'call' && block.kind !== 'result') return;
  const json = /^[[{"]/.test(block.text) ? ifReadable(() => parseJson(block.text)) : null;
  if (json !== null) yield* valuesIn(json);
  // The gist of a script is the command that it wraps, without the script's escapes.
  if (block.kind === 'call' && json === null) yield* [block.text, block.gist];
  if (block.kind === 'call') yield block.tool;
}

function* valuesIn(json: unknown): Generator<string> {
  const values = [json];
  for (const value of values) {
    if (typeof value === 'string') yield plain(value);
    else if (typeof value === 'number') yield String(value);
    else if (typeof value === 'object' && value !== null)
      for (const inner of Object.values(value)) values.push(inner);
  }
}

function excerptOf(text: string, at: number): string {
  const start = Math.max(0, at - LEAD);
  // A lead that is cut begins at a word if it has one, and never inside a character.
  const lead = text.slice(start, at).replace(start > 0 ? /^\S*\s+|^\p{Cs}/u : /^/, '');
  const rest = text.slice(at, at + 4 * EXCERPT_LENGTH);
  return oneLine(`${start > 0 ? '…' : ''}${lead}${rest}`, EXCERPT_LENGTH);
}
