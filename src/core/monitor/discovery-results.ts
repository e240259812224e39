/** Turns what a discovery comes across into sources to open and problems to show, one for each location. */

import { basename, dirname } from 'node:path';
import { errorMessage } from '../../system/errors';
import { NON_UTF8_NAME, hasNonUtf8Name, realPath, whyUnreadable } from '../../system/files';
import { isWithin } from '../../system/paths';
import type { Harness, LocalHarness, RemoteHarness, Source } from '../model/harness';
import type { Remote } from '../model/settings';
import type { SourceStatus } from '../model/vocabulary';
import { hasVanished, type Ancestors } from './vanished';

export interface FoundSource {
  status: SourceStatus & { harness: string };
  /** A source is opened afresh when this changes. */
  identity: string;
  /** Made by `openerOf` or `connectorOf`. A closure of `Results` would keep every earlier discovery in memory. */
  open(wake: (() => void) | null, since?: number): Source;
  /** Set for a source that is kept if it vanishes: the place that led to it, and the folders above it. */
  foundIn?: { place: string; ancestors: Ancestors };
}

/** The sources that one place leads to. */
export interface Listing {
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

/** What one discovery has found so far. The first place to lead to a location gives its origin. */
export class Results {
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
