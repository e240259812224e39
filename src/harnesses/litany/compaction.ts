/** What the inspector needs for a compacted transcript: its summaries, and its entries' true times. */

import type { Block } from '../../core/model/inspection';
import type { Git } from '../../system/git';
import { textBlocks } from '../kit/entries';
import type { BranchFiles } from './branch-files';
import { AGENT_REFS } from './refs';

const SUMMARIES_SHOWN = 10;
const SUMMARY_BYTES = 256 * 1024;

/** The newest summaries, oldest first. One that cannot be read is left out. */
export async function readSummaries(files: BranchFiles): Promise<Block[]> {
  const names = (await files.list('summary').catch(() => []))
    .filter((name) => /^\d+\.md$/.test(name))
    .sort((a, b) => parseInt(a, 10) - parseInt(b, 10));
  const blocks: Block[] = [];
  for (const name of names.slice(-SUMMARIES_SHOWN)) {
    const summary = await files.read(`summary/${name}`, SUMMARY_BYTES).catch(() => null);
    blocks.push(...textBlocks(summary?.text ?? ''));
  }
  return blocks;
}

/**
 * When each of the newest `count` entries was written, by its counter. A compaction rewrites the
 * files, but the commits that it replays keep their author dates. Those that it squashes have none.
 */
export async function readEntryTimes(
  git: Git,
  id: string,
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
    .catch(() => []);
  const times = new Map<number, number>();
  for (const line of lines) {
    const [, seconds, counter, author] = /^(\d+) transcript (\d+): .* \[(\S+)\]$/.exec(line) ?? [];
    if (author === id) times.set(Number(counter), Number(seconds) * 1000);
  }
  return times;
}
