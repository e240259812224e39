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

/** For a source that `place` led to and no longer does. `ancestors` is from when it was last found. */
export function hasVanished(
  location: string,
  place: string,
  ancestors: Ancestors,
  isSource: (location: string) => boolean,
): boolean {
  if (!statOf(place)) return true;
  // A sound source elsewhere was reached through a link, which has been removed or repointed.
  if (statOf(location)) return isWithin(location, realPath(place)) || !isSource(location);
  let nearest = dirname(location);
  while (!statOf(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  return whyUnreadable(location) !== null || identityOf(nearest) !== ancestors.get(nearest);
}

function identityOf(folder: string): string | null {
  const stats = statOf(folder);
  return stats && `${stats.dev}:${stats.ino}`;
}
