import { opendirSync } from 'node:fs';
import { basename } from 'node:path';
import { errorCode, errorMessage } from '../system/errors';
import { expandPath, type Environment } from '../system/paths';
import type { Harness } from './harness';
import type { Settings } from './settings';
import type { SourceStatus } from './vocabulary';

export interface Found {
  harness: Harness;
  named: boolean;
  demo: boolean;
}

export interface Discovery {
  /** By location, so that a source reached through two roots counts once. */
  found: Map<string, Found>;
  /** The person's roots that hold nothing. */
  barren: SourceStatus[];
  searched: string[];
}

export function discover(
  harnesses: readonly Harness[],
  settings: Settings,
  env: Environment,
): Discovery {
  const found = new Map<string, Found>();
  const add = (find: (harness: Harness) => string[], origin: Partial<Found> = {}): number => {
    const sources = harnesses.flatMap((harness) =>
      find(harness).map((location) => ({ harness, location })),
    );
    for (const { harness, location } of sources) {
      if (!found.has(location))
        found.set(location, { harness, named: false, demo: false, ...origin });
    }
    return sources.length;
  };

  for (const root of settings.demo?.roots ?? [])
    add((harness) => harness.sourcesIn(root), { demo: true });
  const roots = [...new Set(settings.roots.map((root) => expandPath(root, env)))];
  const barren = roots
    .filter((root) => add((harness) => harness.sourcesIn(root), { named: true }) === 0)
    .map(barrenRoot);
  for (const folder of settings.folders) add((harness) => harness.sourcesNear(folder));
  const defaults = (harness: Harness): string[] =>
    settings.defaultRoots ? harness.defaultRoots() : [];
  add((harness) => defaults(harness).flatMap((root) => harness.sourcesIn(root)));

  return {
    found,
    barren,
    searched: [...new Set([...roots, ...settings.folders, ...harnesses.flatMap(defaults)])],
  };
}

function barrenRoot(location: string): SourceStatus {
  return {
    harness: null,
    location,
    label: basename(location) || location,
    named: true,
    demo: false,
    problem: whyBarren(location),
    note: null,
    host: null,
  };
}

function whyBarren(root: string): string {
  try {
    opendirSync(root).closeSync();
    return 'no harness keeps agents in this folder';
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return 'this folder does not exist';
    if (errorCode(error) === 'ENOTDIR') return 'this is not a folder';
    return errorMessage(error);
  }
}
