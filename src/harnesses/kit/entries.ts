/** Builds the entries of a transcript, for the inspector. */

import type { Block, Entry } from '../../core/model/inspection';
import { oneLine, plain, summariseInput } from '../../core/wording/text';

export const ENTRIES_PER_PAGE = 50;
const BLOCK_LENGTH = 50_000;

let cutsBlocks = true;

/** Runs `build`, in which no block is cut to the length that the inspector shows. */
export function withWholeBlocks<T>(build: () => T): T {
  cutsBlocks = false;
  try {
    return build();
  } finally {
    cutsBlocks = true;
  }
}

export function blockText(text: string): string {
  const rest = cutsBlocks ? text.length - BLOCK_LENGTH : 0;
  return plain(rest > 0 ? `${text.slice(0, BLOCK_LENGTH)}\n… ${rest} more characters` : text);
}

export function textBlocks(text: string): Block[] {
  return text.trim() === '' ? [] : [{ kind: 'text', text: blockText(text) }];
}

export function callBlock(id: string, tool: string, input: unknown): Block {
  const text = typeof input === 'string' ? input : JSON.stringify(input ?? {}, null, 2);
  return {
    kind: 'call',
    id,
    tool: oneLine(tool),
    gist: summariseInput(input),
    text: blockText(text),
  };
}

export function gapEntry(position: number, label: string, summary = ''): Entry {
  return { position, kind: 'gap', from: label, time: null, blocks: textBlocks(summary) };
}

export function compactionEntry(position: number, summary: string): Entry {
  return gapEntry(position, 'Earlier messages compacted', summary);
}

/** Returns the bounds of the page that ends at `checkpoints[before]`, or else of the newest page. */
export function pageBefore(
  checkpoints: readonly number[],
  before = Infinity,
): { from: number; to: number; older: number | null } {
  // The last checkpoint may have nothing after it, so the newest page begins one earlier.
  const start = Math.max(0, Math.min(before - 1, checkpoints.length - 2));
  return {
    from: checkpoints[start] ?? 0,
    to: checkpoints[before] ?? Infinity,
    older: start === 0 ? null : start,
  };
}
