import { opendirSync } from 'node:fs';
import { errorCode, errorMessage } from '../../system/errors';
import { NON_UTF8_NAME, isDangling, hasNonUtf8Name } from '../../system/files';
import type { Log } from '../../system/log';
import type { Machine } from '../../system/machine';
import { expandPath, isWithin } from '../../system/paths';
import type { Harness, LocalHarness } from '../model/harness';
import { isChosen, type Settings } from '../model/settings';
import type { SourceStatus } from '../model/vocabulary';
import { noSuchHarness } from '../wording/sources';
import { Results, type FoundSource, type Listing } from './discovery-results';
import { ListingCache } from './listing-cache';
import {
  SEARCH_DEPTH,
  SEARCH_LIMIT,
  searchDeep,
  searchRoot,
  type DatedSearch,
  type RootSearch,
} from './root-search';
import { ancestorsOf } from './vanished';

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
