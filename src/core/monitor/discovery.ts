import { opendirSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { errorCode, errorMessage } from '../../system/errors';
import {
  NON_UTF8_NAME,
  isDangling,
  hasNonUtf8Name,
  realPath,
  whyUnreadable,
} from '../../system/files';
import type { Machine } from '../../system/machine';
import { expandPath, isWithin } from '../../system/paths';
import type { Harness, LocalHarness, RemoteHarness, Source } from '../model/harness';
import type { Remote, Settings } from '../model/settings';
import type { SourceStatus } from '../model/vocabulary';
import {
  SEARCH_DEPTH,
  SEARCH_LIMIT,
  searchDeep,
  searchRoot,
  type DatedSearch,
  type RootSearch,
} from './root-search';
import { ancestorsOf, hasVanished, type Ancestors } from './vanished';

export interface FoundSource {
  status: SourceStatus & { harness: string };
  /** A source is opened afresh when this changes. */
  identity: string;
  open(wake: (() => void) | null): Source;
  /** For a source that is kept if it vanishes: the place that led to it, and the folders above it. */
  trail?: { place: string; ancestors: Ancestors };
}

export interface Discovery {
  /** By location, so that a source reached through two roots counts once. */
  found: Map<string, FoundSource>;
  /** What the person named that holds nothing or cannot be used, and folders that hide what they hold. */
  unusable: SourceStatus[];
  searched: string[];
  /** By named root, for the next discovery to reuse. */
  searches?: ReadonlyMap<string, DatedSearch>;
}

type Origin = Partial<Pick<SourceStatus, 'named' | 'root' | 'demo' | 'remote' | 'problem'>>;

export function remoteHarness(harnesses: readonly Harness[], name: string): RemoteHarness {
  const harness = harnesses.find((candidate) => candidate.name === name);
  if (!harness || !('connect' in harness)) throw new Error(`${name} has no servers to add`);
  return harness;
}

/** A source of `earlier` that has vanished stays found, so that it shows as not watched until it is back. */
export function discover(
  harnesses: readonly Harness[],
  settings: Settings,
  { env, clock }: Machine,
  earlier: Discovery,
): Discovery {
  const locals = harnesses.filter((harness) => 'open' in harness);
  const sourcesIn = (folder: string): string[] =>
    locals.flatMap((harness) => harness.sourcesIn(folder));
  const results = new Results(harnesses, earlier.found);

  for (const root of settings.demo?.roots ?? [])
    results.addLocal(root, { demo: true }, locals, (harness) => harness.sourcesIn(root));
  for (const remote of settings.demo?.remotes ?? [])
    results.addRemote(remote, { demo: true, remote: true });

  const searches = new Map<string, DatedSearch>();
  for (const root of new Set(settings.roots.map((root) => expandPath(root, env)))) {
    const search = searchDeep(root, sourcesIn, clock.elapsed(), earlier.searches?.get(root));
    searches.set(root, search);
    const origin = { named: true, root };
    const folders = [...new Set([root, ...search.holders])];
    const count = results.addLocal(root, origin, locals, (harness) =>
      folders.flatMap((folder) => harness.sourcesIn(folder)),
    );
    // What merely may hide agents is a blind spot, and no reason to refuse the sources that were found.
    if (count === 0 || search.stoppedBy === 'limit')
      results.addProblem(root, { named: count === 0, root }, whyUnusable(root, search));
    results.addClosed(search.closed, { root });
  }
  for (const remote of settings.remotes) results.addRemote(remote, { named: true, remote: true });

  for (const folder of settings.folders)
    results.addLocal(folder, {}, locals, (harness) => harness.sourcesNear(folder));

  const defaults = (settings.defaultRoots ? locals : []).flatMap((harness) =>
    harness.defaultRoots().map((root) => ({ harness, root })),
  );
  for (const { harness, root } of defaults) {
    const sources = harness.sourcesIn(root);
    results.addLocal(root, {}, [harness], () => sources);
    const inside = (folder: string): string[] =>
      folder === root ? sources : harness.sourcesIn(folder);
    results.addClosed(searchRoot(root, 1, inside).closed, {});
    for (const link of [root, ...harness.sourceFolders(root)].filter(isDangling))
      if (![...results.found.keys()].some((location) => isWithin(link, location)))
        results.addProblem(link, {}, 'it is a link to nothing');
  }

  const places = [...searches.keys(), ...settings.folders, ...defaults.map(({ root }) => root)];
  return {
    found: results.found,
    unusable: results.unusable(),
    searched: [...new Set(places)],
    searches,
  };
}

/** What one discovery has come upon so far. The first place to lead to a location names its origin. */
class Results {
  readonly found = new Map<string, FoundSource>();
  private readonly problems = new Map<string, SourceStatus>();
  private readonly closed = new Set<string>();

  constructor(
    private readonly harnesses: readonly Harness[],
    private readonly earlier: ReadonlyMap<string, FoundSource>,
  ) {}

  /** Adds the sources that `place` leads to, and those that have vanished from it. Returns how many. */
  addLocal(
    place: string,
    origin: Origin,
    harnesses: readonly LocalHarness[],
    find: (harness: LocalHarness) => string[],
  ): number {
    let count = 0;
    for (const harness of harnesses) {
      const add = (location: string, ancestors: Ancestors): void => {
        count++;
        if (hasNonUtf8Name(location)) this.addProblem(location, origin, NON_UTF8_NAME);
        else if (!this.found.has(location))
          this.found.set(location, {
            status: statusOf(harness.name, location, origin),
            identity: harness.name,
            open: (wake) => harness.open(location, wake),
            ...(!origin.demo && { trail: { place, ancestors } }),
          });
      };
      const locations = new Set(find(harness));
      const ancestors = ancestorsOf(locations);
      for (const location of locations) add(location, ancestors);
      const isSource = (location: string): boolean =>
        harness.sourcesIn(location).includes(location);
      for (const [location, { identity, trail }] of this.earlier) {
        if (trail?.place !== place || identity !== harness.name || locations.has(location))
          continue;
        if (hasVanished(location, place, trail.ancestors, isSource)) add(location, trail.ancestors);
      }
    }
    return count;
  }

  addRemote(remote: Remote, origin: Origin): void {
    try {
      const harness = remoteHarness(this.harnesses, remote.harness);
      const address = harness.locate(remote.address);
      this.found.set(address, {
        status: statusOf(harness.name, address, origin),
        identity: JSON.stringify(remote),
        open: (wake) => harness.connect({ ...remote, address }, wake),
      });
    } catch (error) {
      const location = remote.address.replace(/\/\/[^/]*@/, '//');
      this.addProblem(location, origin, errorMessage(error), remote.harness);
    }
  }

  addProblem(
    location: string,
    origin: Origin,
    problem: string,
    harness: string | null = null,
  ): void {
    if (!this.problems.has(location))
      this.problems.set(location, statusOf(harness, location, { ...origin, problem }));
  }

  /** A folder that cannot be entered may hold agents, which must not go unwatched without a word. */
  addClosed(folders: readonly string[], origin: Origin): void {
    for (const folder of folders) {
      const problem = whyUnreadable(folder);
      if (problem === null) continue;
      this.closed.add(folder);
      this.addProblem(folder, origin, problem);
    }
  }

  /** Leaves out a closed folder that is a source itself, or lies behind another closed folder. */
  unusable(): SourceStatus[] {
    const isCovered = (folder: string): boolean =>
      this.found.has(realPath(folder)) ||
      [...this.closed].some((other) => isWithin(dirname(folder), other));
    return [...this.problems.values()].filter(
      ({ location, root }) =>
        location === root || !this.closed.has(location) || !isCovered(location),
    );
  }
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

function whyUnusable(root: string, { stoppedBy }: RootSearch): string {
  if (hasNonUtf8Name(root)) return NON_UTF8_NAME;
  if (stoppedBy === 'limit')
    return `the search stopped after ${SEARCH_LIMIT.toLocaleString('en')} folders, so agents may be missing; name a folder nearer to them`;
  try {
    opendirSync(root).closeSync();
    const reach = stoppedBy === 'depth' ? `, down to ${SEARCH_DEPTH} levels` : '';
    return `no harness keeps agents in this folder${reach}`;
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return 'this folder does not exist';
    if (errorCode(error) === 'ENOTDIR') return 'this is not a folder';
    return errorMessage(error);
  }
}
