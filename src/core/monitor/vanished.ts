/** Tells a source that has vanished, and must show as not watched, from one that was deleted. */

import { dirname } from 'node:path';
import { realPath, statOf, whyUnreadable } from '../../system/files';
import { isWithin } from '../../system/paths';

/** The device and inode of each folder above a source, which an unmount or a swap changes. */
export type Ancestors = ReadonlyMap<string, string>;

export function ancestorsOf(locations: Iterable<string>): Map<string, string> {
  const ancestors = new Map<string, string>();
  for (const location of locations) {
    for (let folder = dirname(location); !ancestors.has(folder); folder = dirname(folder))
      ancestors.set(folder, identityOf(folder) ?? '');
  }
  return ancestors;
}

/** Whether a source that is no longer found in `place` has vanished. `ancestors` is from when it last was. */
export function hasVanished(
  location: string,
  place: string,
  ancestors: Ancestors,
  isSource: (location: string) => boolean,
): boolean {
  if (!statOf(place)) return true;
  // An intact source outside `place` has not vanished: the link to it was removed or repointed.
  if (statOf(location)) return isWithin(location, realPath(place)) || !isSource(location);
  let nearest = dirname(location);
  while (!statOf(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  return whyUnreadable(location) !== null || identityOf(nearest) !== ancestors.get(nearest);
}

function identityOf(folder: string): string | null {
  const stats = statOf(folder);
  return stats && `${stats.dev}:${stats.ino}`;
}
