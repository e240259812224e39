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

/** Checking a search for changes takes a `stat` for each folder, so checks wait this long per folder. */
const CHECK_MS_PER_FOLDER = 15;
/** A search is repeated this often regardless, for changes inside folders that it did not enter. */
const REPEAT_MS = 10 * 60_000;

const SKIPPED = new Set(['node_modules', '.git', 'lost+found']);

/** The real paths of every harness's sources at or just under a folder. */
type SourcesIn = (folder: string) => string[];

/** The change token of each of some folders. */
export type Snapshot = ReadonlyMap<string, string>;

export interface RootSearch {
  /** The folders that have sources at or just under them. */
  parents: string[];
  /** The folders that may hold agents and cannot be entered. */
  unreadable: string[];
  /** What ended the search before it had seen everything, if anything did. */
  stoppedBy: 'depth' | 'limit' | null;
  /** Of every folder that it reached, other than the sources. */
  snapshot: Map<string, string>;
}

/** A search, with the elapsed times at which it was made and last checked. */
export interface DatedSearch extends RootSearch {
  madeAt: number;
  checkedAt: number;
}

export function isUnchanged(snapshot: Snapshot): boolean {
  for (const [folder, token] of snapshot) if (changeTokenOfPaths([folder]) !== token) return false;
  return true;
}

/** Searches a named root to its full depth, or returns `last` if no folder in it is seen to have changed. */
export function searchDeep(
  root: string,
  sourcesIn: SourcesIn,
  now: number,
  last: DatedSearch | undefined,
): DatedSearch {
  if (last && now - last.madeAt < REPEAT_MS) {
    const spacing = Math.min(last.snapshot.size, SEARCH_LIMIT) * CHECK_MS_PER_FOLDER;
    if (now - last.checkedAt < spacing) return last;
    if (isUnchanged(last.snapshot)) return { ...last, checkedAt: now };
  }
  return { ...searchRoot(root, SEARCH_DEPTH, sourcesIn), madeAt: now, checkedAt: now };
}

/** Searches down to `depth`, entering no source. It goes breadth first, so the limit cuts off the deepest. */
export function searchRoot(root: string, depth: number, sourcesIn: SourcesIn): RootSearch {
  const search: RootSearch = { parents: [], unreadable: [], stoppedBy: null, snapshot: new Map() };
  const sources = new Set<string>();
  const entered = new Set<string>();
  const queue = [{ folder: root, level: 0 }];
  for (const { folder, level } of queue) {
    const real = realPath(folder);
    if (sources.has(real) || entered.has(real)) continue;
    search.snapshot.set(folder, changeTokenOfPaths([folder]));
    if (whyUnreadable(folder) !== null) {
      if (!hasNonUtf8Name(folder)) search.unreadable.push(folder);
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
    const unseen = here.filter((location) => !sources.has(location));
    if (unseen.length > 0) search.parents.push(folder);
    for (const location of unseen) sources.add(location);
    if (here.some((location) => isWithin(real, location))) continue;
    const children = foldersIn(folder).filter((child) => !SKIPPED.has(basename(child)));
    for (const child of children) queue.push({ folder: child, level: level + 1 });
    if (children.some(hasNonUtf8Name))
      search.unreadable.push(...nonUtf8FoldersWithAgents(folder, depth - level - 1, sourcesIn));
  }
  return search;
}

/**
 * The subfolders that may hold agents and whose names are not UTF-8. Each is searched through an
 * open descriptor, the only way to give it a path that is a string.
 */
function nonUtf8FoldersWithAgents(folder: string, depth: number, sourcesIn: SourcesIn): string[] {
  const mayHoldAgents = (path: Buffer): boolean => {
    const fd = ifReadable(() => openSync(path, constants.O_DIRECTORY));
    if (fd === null) return true;
    try {
      const alias = `/dev/fd/${fd}`;
      const { parents, unreadable, stoppedBy } = searchRoot(alias, Math.max(1, depth), sourcesIn);
      return parents.length + unreadable.length > 0 || stoppedBy === 'limit';
    } finally {
      closeSync(fd);
    }
  };
  return nonUtf8FoldersIn(folder)
    .map((name) => bytePath(folder, name))
    .filter(mayHoldAgents)
    .map(String);
}
