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
import type { Log } from '../../system/log';
import type { Machine } from '../../system/machine';
import { expandPath, isWithin } from '../../system/paths';
import type { Harness, LocalHarness, RemoteHarness, Source } from '../model/harness';
import { isChosen, type Remote, type Settings } from '../model/settings';
import type { SourceStatus } from '../model/vocabulary';
import { noSuchHarness } from '../wording/sources';
import { ListingCache } from './listing-cache';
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
  /** Made by `openerOf` or `connectorOf`. A closure of `Results` would keep every earlier discovery in memory. */
  open(wake: (() => void) | null, since?: number): Source;
  /** Set for a source that is kept if it vanishes: the place that led to it, and the folders above it. */
  foundIn?: { place: string; ancestors: Ancestors };
}

export interface Discovery {
  /** By location, so that a source reached through two roots counts once. */
  found: Map<string, FoundSource>;
  /** Named places that hold nothing or cannot be used, and unreadable folders that may hold agents. */
  unusable: SourceStatus[];
  searched: string[];
  /** What the next discovery may reuse. */
  cache?: {
    /** By named root. */
    searches: ReadonlyMap<string, DatedSearch>;
    listings: ListingCache<Listing>['entries'];
  };
}

/** The sources that one place leads to. */
interface Listing {
  byHarness: ReadonlyMap<LocalHarness, ReadonlySet<string>>;
  locations: ReadonlySet<string>;
  ancestors: Ancestors;
  /** In a default root, the folders that cannot be entered. */
  unreadable?: readonly string[];
  /** In a default root, the links whose targets are gone. */
  dangling?: readonly string[];
}

type Origin = Partial<Pick<SourceStatus, 'named' | 'root' | 'demo' | 'remote' | 'problem'>>;

export function remoteHarness(harnesses: readonly Harness[], name: string): RemoteHarness {
  const harness = harnesses.find((candidate) => candidate.name === name);
  if (!harness || !('connect' in harness)) throw new Error(`${name} has no servers to add`);
  return harness;
}

/**
 * Finds the sources in the demo, the named roots, the open folders and the default roots, and adds
 * the servers. A source of `earlier` that has vanished stays found, so that it shows as not watched
 * until it is back.
 */
export function discover(
  harnesses: readonly Harness[],
  settings: Settings,
  { env, clock, log }: Machine,
  earlier: Discovery,
): Discovery {
  const locals = harnesses.filter((harness) => 'open' in harness);
  const sourcesIn = (folder: string): string[] =>
    locals.flatMap((harness) => harness.sourcesIn(folder));
  const results = new Results(harnesses, (name) => isChosen(settings, name), earlier.found);
  const listings = new ListingCache(earlier.cache?.listings, clock.elapsed(), earlier.found.size);

  const names = harnesses.map(({ name }) => name);
  for (const name of settings.harnesses.filter((chosen) => !names.includes(chosen)))
    results.addProblem(name, {}, noSuchHarness(name, names));

  for (const root of settings.demo?.roots ?? [])
    results.addLocal(root, { demo: true }, listFolders(locals, [root]));
  for (const remote of settings.demo?.remotes ?? [])
    results.addRemote(remote, { demo: true, remote: true });

  const searches = new Map<string, DatedSearch>();
  for (const root of new Set(settings.roots.map((root) => expandPath(root, env)))) {
    const search = searchDeep(root, sourcesIn, clock.elapsed(), earlier.cache?.searches.get(root));
    searches.set(root, search);
    const folders = [...new Set([root, ...search.parents])];
    const listing = listings.get(root, folders.join('\0'), () => listFolders(locals, folders));
    const count = results.addLocal(root, { named: true, root }, listing);
    // A search that was cut short is reported, but the sources that it found are still used.
    if (count === 0 || search.stoppedBy === 'limit')
      results.addProblem(root, { named: count === 0, root }, whyUnusable(root, search));
    results.addUnreadable(search.unreadable, { root });
  }
  for (const remote of settings.remotes) results.addRemote(remote, { named: true, remote: true });

  for (const folder of settings.folders) {
    const listing = listSources(locals, (harness) => harness.sourcesNear(folder));
    results.addLocal(folder, {}, listing);
  }

  const defaults = locals
    .filter(({ name }) => settings.defaultRoots && isChosen(settings, name))
    .flatMap((harness) => harness.defaultRoots().map((root) => ({ harness, root })));
  for (const { harness, root } of defaults) {
    const listing = listings.get(root, `${harness.name}:${root}`, () =>
      listDefaultRoot(harness, root),
    );
    results.addLocal(root, {}, listing);
    results.addUnreadable(listing.unreadable ?? [], {});
    for (const link of listing.dangling ?? [])
      if (![...results.found.keys()].some((location) => isWithin(link, location)))
        results.addProblem(link, {}, 'it is a link to nothing');
  }

  const unusable = results.unusable();
  logNewProblems(log, unusable, earlier.unusable);
  const places = [...searches.keys(), ...settings.folders, ...defaults.map(({ root }) => root)];
  return {
    found: results.found,
    unusable,
    searched: [...new Set(places)],
    cache: { searches, listings: listings.entries },
  };
}

function listSources(
  harnesses: readonly LocalHarness[],
  find: (harness: LocalHarness) => string[],
): Listing {
  const byHarness = new Map(harnesses.map((harness) => [harness, new Set(find(harness))]));
  const locations = new Set([...byHarness.values()].flatMap((found) => [...found]));
  return { byHarness, locations, ancestors: ancestorsOf(locations) };
}

function listFolders(harnesses: readonly LocalHarness[], folders: readonly string[]): Listing {
  return listSources(harnesses, (harness) =>
    folders.flatMap((folder) => harness.sourcesIn(folder)),
  );
}

function listDefaultRoot(harness: LocalHarness, root: string): Listing {
  const sources = harness.sourcesIn(root);
  const sourcesIn = (folder: string): string[] =>
    folder === root ? sources : harness.sourcesIn(folder);
  return {
    ...listSources([harness], () => sources),
    unreadable: searchRoot(root, 1, sourcesIn).unreadable,
    dangling: [root, ...harness.sourceFolders(root)].filter(isDangling),
  };
}

function logNewProblems(
  log: Log,
  unusable: readonly SourceStatus[],
  earlier: readonly SourceStatus[],
): void {
  const logged = new Map(earlier.map(({ location, problem }) => [location, problem]));
  for (const { location, problem } of unusable)
    if (logged.get(location) !== problem) log.warn(`Not watching ${location}: ${problem}.`);
}

/** What one discovery has found so far. The first place to lead to a location gives its origin. */
class Results {
  readonly found = new Map<string, FoundSource>();
  private readonly problems = new Map<string, SourceStatus>();
  private readonly unreadable = new Set<string>();
  /** The sources of the last discovery, by the place that led to them. */
  private readonly earlierByPlace = new Map<string, FoundSource[]>();

  constructor(
    private readonly harnesses: readonly Harness[],
    private readonly isChosen: (harness: string) => boolean,
    earlier: ReadonlyMap<string, FoundSource>,
  ) {
    for (const source of earlier.values()) {
      if (!source.foundIn) continue;
      const others = this.earlierByPlace.get(source.foundIn.place);
      if (others) others.push(source);
      else this.earlierByPlace.set(source.foundIn.place, [source]);
    }
  }

  /**
   * Adds the sources that `place` leads to, and those that have vanished from it. Returns how many,
   * with those of harnesses that are not read, since a root that holds only such is no mistake.
   */
  addLocal(place: string, origin: Origin, listing: Listing): number {
    let count = 0;
    for (const [harness, locations] of listing.byHarness) {
      const add = (location: string, ancestors: Ancestors): void => {
        count++;
        if (!this.isChosen(harness.name)) return;
        if (hasNonUtf8Name(location)) this.addProblem(location, origin, NON_UTF8_NAME);
        else if (!this.found.has(location))
          this.found.set(location, {
            status: statusOf(harness.name, location, origin),
            identity: harness.name,
            open: openerOf(harness, location),
            foundIn: origin.demo ? undefined : { place, ancestors },
          });
      };
      for (const location of locations) add(location, listing.ancestors);
      const isSource = (location: string): boolean =>
        harness.sourcesIn(location).includes(location);
      for (const { status, foundIn } of this.earlierByPlace.get(place) ?? []) {
        const { location } = status;
        if (!foundIn || status.harness !== harness.name || locations.has(location)) continue;
        if (hasVanished(location, place, foundIn.ancestors, isSource))
          add(location, foundIn.ancestors);
      }
    }
    return count;
  }

  addRemote(remote: Remote, origin: Origin): void {
    if (!this.isChosen(remote.harness)) return;
    try {
      const harness = remoteHarness(this.harnesses, remote.harness);
      const address = harness.locate(remote.address);
      this.found.set(address, {
        status: statusOf(harness.name, address, origin),
        identity: JSON.stringify(remote),
        open: connectorOf(harness, { ...remote, address }),
      });
    } catch (error) {
      this.addProblem(withoutSecrets(remote.address), origin, errorMessage(error), remote.harness);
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

  /** Reports the folders that still cannot be entered, since they may hold agents. */
  addUnreadable(folders: readonly string[], origin: Origin): void {
    for (const folder of folders) {
      const problem = whyUnreadable(folder);
      if (problem === null) continue;
      this.unreadable.add(folder);
      this.addProblem(folder, origin, problem);
    }
  }

  /** The problems, less any unreadable folder that is a source itself or lies inside another. */
  unusable(): SourceStatus[] {
    const isCovered = (folder: string): boolean =>
      this.found.has(realPath(folder)) ||
      [...this.unreadable].some((other) => isWithin(dirname(folder), other));
    return [...this.problems.values()].filter(
      ({ location, root }) =>
        location === root || !this.unreadable.has(location) || !isCovered(location),
    );
  }
}

function openerOf(harness: LocalHarness, location: string): FoundSource['open'] {
  return (wake, since) => harness.open(location, wake, since);
}

function connectorOf(harness: RemoteHarness, remote: Remote): FoundSource['open'] {
  return (wake) => harness.connect(remote, wake);
}

/** Drops the login, query and fragment of an address. It was rejected, so it may not parse as a URL. */
function withoutSecrets(address: string): string {
  return address.replace(/^(\s*[\w+.-]+:\/\/)?.*@/s, '$1').replace(/[?#].*/s, '');
}

function statusOf<Name extends string | null>(
  harness: Name,
  location: string,
  origin: Origin,
): SourceStatus & { harness: Name } {
  const label = basename(location) || location;
  const initial = {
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
    ...initial,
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
