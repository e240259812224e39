/** Searches the folders under a root for sources, and for places that may hide some. */

import { closeSync, constants, openSync } from 'node:fs';
import { basename } from 'node:path';
import {
  bytePath,
  foldersIn,
  ifReadable,
  isDirectory,
  isMisnamed,
  misnamedIn,
  realPath,
  whyClosed,
} from '../system/files';

/** How many levels below a named root a source may lie. */
export const SEARCH_DEPTH = 4;
/** How many folders are entered under one root, not counting sources. */
export const SEARCH_LIMIT = 2000;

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
}

/** Goes breadth first, so that the limit leaves out the deepest folders. Enters no source. */
export function searchRoot(root: string, depth: number, sourcesIn: SourcesIn): RootSearch {
  const search: RootSearch = { holders: [], closed: [], stoppedBy: null };
  const sources = new Set<string>();
  const entered = new Set<string>();
  const queue = [{ folder: root, level: 0 }];
  for (const { folder, level } of queue) {
    const real = realPath(folder);
    if (sources.has(real) || entered.has(real)) continue;
    if (whyClosed(folder) !== null) {
      if (!isMisnamed(folder)) search.closed.push(folder);
      continue;
    }
    if (!isDirectory(folder)) continue;
    if (level === depth) {
      search.stoppedBy = 'depth';
      continue;
    }
    if (entered.size === SEARCH_LIMIT) return { ...search, stoppedBy: 'limit' };
    entered.add(real);
    const fresh = sourcesIn(folder).filter((location) => !sources.has(location));
    if (fresh.length > 0) search.holders.push(folder);
    for (const location of fresh) sources.add(location);
    if (sources.has(real)) continue;
    const children = foldersIn(folder).filter((child) => !SKIPPED.has(basename(child)));
    for (const child of children) queue.push({ folder: child, level: level + 1 });
    if (children.some(isMisnamed))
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
  return misnamedIn(folder)
    .map((name) => bytePath(folder, name))
    .filter(mayHoldAgents)
    .map(String);
}
