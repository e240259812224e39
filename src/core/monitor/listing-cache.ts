/** Spares discovery from listing the sources of a place again while its folders are unchanged. */

import { changeTokenOfPaths, foldersIn, realPath } from '../../system/files';
import { SEARCH_DEPTH, isUnchanged, type Snapshot } from './root-search';

/** Every place is listed afresh this often, in case of a change that none of its folders shows. */
const MAX_AGE_MS = { least: 60_000, perSource: 2000 };
/** A place with more folders than this, and two more for each source, is cheaper to list than to check. */
const FOLDER_LIMIT = 200;

interface Listing {
  /** The real paths of the sources that were found. */
  locations: ReadonlySet<string>;
}

interface Entry<T> {
  listing: T;
  /** The elapsed time at which the snapshot was taken. */
  at: number;
  /** The folders just before they were listed. Null if there are too many, and absent if not taken. */
  snapshot?: Snapshot | null;
}

/** The listings of one discovery. It takes over those of the discovery before that are still good. */
export class ListingCache<T extends Listing> {
  readonly entries = new Map<string, Entry<T>>();

  constructor(
    private readonly earlier: ReadonlyMap<string, Entry<T>> | undefined,
    private readonly now: number,
    private readonly sourceCount: number,
  ) {}

  /** The result of `list`, which reads the folders under `place`. `key` stands for all else that it depends on. */
  get(place: string, key: string, list: () => T): T {
    const entry = this.refresh(this.earlier?.get(key), place, list);
    this.entries.set(key, entry);
    return entry.listing;
  }

  /** Returns `last` if its folders are unchanged, and otherwise a new listing. */
  private refresh(last: Entry<T> | undefined, place: string, list: () => T): Entry<T> {
    const at = this.now;
    // A command that lists only once has no use for a snapshot.
    if (!last) return { listing: list(), at };
    if (at - last.at < Math.max(MAX_AGE_MS.least, MAX_AGE_MS.perSource * this.sourceCount)) {
      if (last.snapshot === null) return { ...last, listing: list() };
      if (last.snapshot && isUnchanged(last.snapshot)) return last;
    }
    const { locations } = last.listing;
    const snapshot = takeSnapshot(place, locations);
    const listing = list();
    // The snapshot stops at the earlier sources, so it does not cover a listing that has others.
    const isCovered =
      listing.locations.size === locations.size &&
      [...locations].every((location) => listing.locations.has(location));
    return isCovered ? { listing, at, snapshot } : { listing, at };
  }
}

/** Covers `place` and the folders under it, down to the sources' own. Null if there are too many. */
function takeSnapshot(place: string, sources: ReadonlySet<string>): Snapshot | null {
  const snapshot = new Map<string, string>();
  const queue = [{ folder: place, level: 0 }];
  for (const { folder, level } of queue) {
    if (queue.length > FOLDER_LIMIT + 2 * sources.size) return null;
    snapshot.set(folder, changeTokenOfPaths([folder]));
    if (level === SEARCH_DEPTH || sources.has(folder) || sources.has(realPath(folder))) continue;
    for (const child of foldersIn(folder)) queue.push({ folder: child, level: level + 1 });
  }
  return snapshot;
}
