import { opendirSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { errorCode, errorMessage } from '../system/errors';
import { pathsIn, realPath, whyClosed } from '../system/files';
import type { Machine } from '../system/machine';
import { expandPath, isWithin } from '../system/paths';
import type { Harness, LocalHarness, RemoteHarness, Source } from './harness';
import type { Remote, Settings } from './settings';
import type { SourceStatus } from './vocabulary';

export interface Found {
  status: SourceStatus & { harness: string };
  /** A source is opened afresh when this changes. */
  recipe: string;
  open(wake: (() => void) | null): Source;
}

export interface Discovery {
  /** By location, so that a source reached through two roots counts once. */
  found: Map<string, Found>;
  /** What the person named that holds nothing or cannot be used, and folders that hide what they hold. */
  barren: SourceStatus[];
  searched: string[];
}

type Origin = Partial<Pick<SourceStatus, 'named' | 'root' | 'demo' | 'remote' | 'problem'>>;

export function remoteHarness(harnesses: readonly Harness[], name: string): RemoteHarness {
  const harness = harnesses.find((candidate) => candidate.name === name);
  if (!harness || !('connect' in harness)) throw new Error(`${name} has no servers to add`);
  return harness;
}

export function discover(
  harnesses: readonly Harness[],
  settings: Settings,
  { env }: Machine,
  earlier: Discovery,
): Discovery {
  void earlier;
  const found = new Map<string, Found>();
  const barren: SourceStatus[] = [];
  const locals = harnesses.filter((harness) => 'open' in harness);
  const add = (find: (harness: LocalHarness) => string[], origin: Origin = {}): number => {
    const sources = locals.flatMap((harness) =>
      find(harness).map((location) => ({ harness, location })),
    );
    for (const { harness, location } of sources) {
      if (found.has(location)) continue;
      const status = statusOf(harness.name, location, origin);
      found.set(location, {
        status,
        recipe: harness.name,
        open: (wake) => harness.open(location, wake),
      });
    }
    return sources.length;
  };
  const addRemote = (remote: Remote, origin: Origin): void => {
    try {
      const harness = remoteHarness(harnesses, remote.harness);
      const address = harness.locate(remote.address);
      const status = statusOf(harness.name, address, origin);
      found.set(address, {
        status,
        recipe: JSON.stringify(remote),
        open: (wake) => harness.connect({ ...remote, address }, wake),
      });
    } catch (error) {
      const location = remote.address.replace(/\/\/[^/]*@/, '//');
      barren.push(statusOf(remote.harness, location, { ...origin, problem: errorMessage(error) }));
    }
  };

  for (const root of settings.demo?.roots ?? [])
    add((harness) => harness.sourcesIn(root), { demo: true });
  for (const remote of settings.demo?.remotes ?? [])
    addRemote(remote, { demo: true, remote: true });
  const roots = [...new Set(settings.roots.map((root) => expandPath(root, env)))];
  for (const root of roots) {
    const count = add((harness) => harness.sourcesIn(root), { named: true, root });
    if (count === 0)
      barren.push(statusOf(null, root, { named: true, root, problem: whyBarren(root) }));
  }
  for (const remote of settings.remotes) addRemote(remote, { named: true, remote: true });
  for (const folder of settings.folders) add((harness) => harness.sourcesNear(folder));
  const defaults = (harness: LocalHarness): string[] =>
    settings.defaultRoots ? harness.defaultRoots() : [];
  add((harness) => defaults(harness).flatMap((root) => harness.sourcesIn(root)));

  const defaultRoots = locals.flatMap(defaults);
  const listed = new Set([...found.keys(), ...barren.map(({ location }) => location)]);
  const searchedInside = [...roots, ...defaultRoots].filter((root) => !found.has(realPath(root)));
  barren.push(...closedAmong([...defaultRoots, ...searchedInside.flatMap(pathsIn)], listed));

  return {
    found,
    barren,
    searched: [...new Set([...roots, ...settings.folders, ...defaultRoots])],
  };
}

/** A folder that cannot be entered may hold agents, which must not go unwatched without a word. */
function closedAmong(paths: readonly string[], listed: ReadonlySet<string>): SourceStatus[] {
  const closed = [...new Set(paths)].flatMap((path) => {
    const problem = basename(path) === 'lost+found' ? null : whyClosed(path);
    return problem === null ? [] : statusOf(null, path, { problem });
  });
  const isBehindAnother = ({ location }: SourceStatus): boolean =>
    closed.some((other) => isWithin(dirname(location), other.location));
  return closed.filter((status) => !listed.has(status.location) && !isBehindAnother(status));
}

function statusOf<Name extends string | null>(
  harness: Name,
  location: string,
  origin: Origin,
): SourceStatus & { harness: Name } {
  const label = basename(location) || location;
  const unread = {
    reading: origin.problem === undefined,
    problem: null,
    gap: null,
    note: null,
    host: null,
    banners: [],
  };
  return {
    harness,
    location,
    label,
    named: false,
    demo: false,
    remote: false,
    ...unread,
    ...origin,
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
