/** Searches the folders under a root for sources, and for places that may hide some. */

import { closeSync, constants, openSync } from 'node:fs';
import { basename } from 'node:path';
import {
  bytePath,
  foldersIn,
  ifReadable,
  isDirectory,
  hasNonUtf8Name,
  nonUtf8FoldersIn,
  realPath,
  changeTokenOfPaths,
  whyUnreadable,
} from '../../system/files';
import { isWithin } from '../../system/paths';

/** How many levels below a named root a source may lie. */
export const SEARCH_DEPTH = 4;
/** How many folders are entered under one root, not counting sources. */
export const SEARCH_LIMIT = 2000;

/** Checking a search for changes takes a `stat` for each folder, so the checks are spaced likewise. */
const CHECK_MS_PER_FOLDER = 15;
/** The safety net, for changes inside folders that the search did not enter. */
const REPEAT_MS = 10 * 60_000;

const SKIPPED = new Set(['node_modules', '.git', 'lost+found']);

/** The real paths of every harness's sources at or just under a folder. */
type SourcesIn = (folder: string) => string[];

export interface RootSearch {
  /** The folders that have sources at or just under them. */
  holders: string[];
  /** The folders that may hold agents and cannot be entered. */
  closed: string[];
  /** What ended the search before it had seen everything, if anything did. */
  stoppedBy: 'depth' | 'limit' | null;
  /** The stamp of each folder that it came to. */
  stamps: Map<string, string>;
}

/** With the elapsed times at which it was made and last checked. */
export interface DatedSearch extends RootSearch {
  madeAt: number;
  checkedAt: number;
}

/** The deep search of a named root, which is `last` again until a folder in it has changed. */
export function searchDeep(
  root: string,
  sourcesIn: SourcesIn,
  now: number,
  last: DatedSearch | undefined,
): DatedSearch {
  if (last && now - last.madeAt < REPEAT_MS) {
    const spacing = Math.min(last.stamps.size, SEARCH_LIMIT) * CHECK_MS_PER_FOLDER;
    if (now - last.checkedAt < spacing) return last;
    if ([...last.stamps].every(([folder, stamp]) => changeTokenOfPaths([folder]) === stamp))
      return { ...last, checkedAt: now };
  }
  return { ...searchRoot(root, SEARCH_DEPTH, sourcesIn), madeAt: now, checkedAt: now };
}

/** Goes breadth first, so that the limit leaves out the deepest folders. Enters no source. */
export function searchRoot(root: string, depth: number, sourcesIn: SourcesIn): RootSearch {
  const search: RootSearch = { holders: [], closed: [], stoppedBy: null, stamps: new Map() };
  const sources = new Set<string>();
  const entered = new Set<string>();
  const queue = [{ folder: root, level: 0 }];
  for (const { folder, level } of queue) {
    const real = realPath(folder);
    if (sources.has(real) || entered.has(real)) continue;
    search.stamps.set(folder, changeTokenOfPaths([folder]));
    if (whyUnreadable(folder) !== null) {
      if (!hasNonUtf8Name(folder)) search.closed.push(folder);
      continue;
    }
    if (!isDirectory(folder)) continue;
    if (level === depth) {
      search.stoppedBy = 'depth';
      continue;
    }
    if (entered.size === SEARCH_LIMIT) return { ...search, stoppedBy: 'limit' };
    entered.add(real);
    const here = sourcesIn(folder);
    const fresh = here.filter((location) => !sources.has(location));
    if (fresh.length > 0) search.holders.push(folder);
    for (const location of fresh) sources.add(location);
    if (here.some((location) => isWithin(real, location))) continue;
    const children = foldersIn(folder).filter((child) => !SKIPPED.has(basename(child)));
    for (const child of children) queue.push({ folder: child, level: level + 1 });
    if (children.some(hasNonUtf8Name))
      search.closed.push(...misnamedWithAgents(folder, depth - level - 1, sourcesIn));
  }
  return search;
}

/** Looks into each through an open descriptor, the only way to give it a path that is a string. */
function misnamedWithAgents(folder: string, depth: number, sourcesIn: SourcesIn): string[] {
  const mayHoldAgents = (path: Buffer): boolean => {
    const fd = ifReadable(() => openSync(path, constants.O_DIRECTORY));
    if (fd === null) return true;
    try {
      const alias = `/dev/fd/${fd}`;
      const { holders, closed, stoppedBy } = searchRoot(alias, Math.max(1, depth), sourcesIn);
      return holders.length + closed.length > 0 || stoppedBy === 'limit';
    } finally {
      closeSync(fd);
    }
  };
  return nonUtf8FoldersIn(folder)
    .map((name) => bytePath(folder, name))
    .filter(mayHoldAgents)
    .map(String);
}
