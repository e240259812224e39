/** Finds who holds a lock by going through the open descriptors of this user's processes. */

import type { Clock } from '../clock';
import { sharedFresh } from '../concurrency';
import { pacer } from '../pace';
import { holdsLock, processIds, type Descriptor } from '../procfs';

/** For this long after every process was searched for a path, a recheck searches only newer ones. */
const RECHECK_MS = 15_000;
/** How often one search lists the processes, to catch a descriptor that was handed to a new child. */
const MAX_LISTINGS = 4;

/** Resolves to null for a process that is gone or belongs to another user. */
export type ListDescriptors = (pid: number) => Promise<Iterable<Descriptor> | null>;

/** The descriptor that holds each path's lock. */
export type Holders = Map<string, Descriptor>;

export class HolderSearch {
  /** The paths that the next search of every process is for. */
  private readonly wanted = new Set<string>();
  private readonly searchAll = sharedFresh(() => this.searchForWanted());
  /** For each path that was lately found to have no holder: when, and in which processes. */
  private readonly misses = new Map<string, { at: number; pids: ReadonlySet<number> }>();

  constructor(
    private readonly descriptorsOf: ListDescriptors,
    private readonly clock: Clock,
  ) {}

  /** Searches every process, starting after this call. Callers that come together share one search. */
  inAllProcesses(paths: readonly string[]): Promise<Holders> {
    for (const path of paths) this.wanted.add(path);
    return this.searchAll();
  }

  /** Like `inAllProcesses`, but passes over those that were lately searched for the same paths. */
  async inNewProcesses(paths: readonly string[]): Promise<Holders> {
    this.forgetOldMisses();
    const misses = paths.flatMap((path) => this.misses.get(path) ?? []);
    if (misses.length < paths.length) return this.inAllProcesses(paths);
    const pids = processIds().filter((pid) => misses.some((miss) => !miss.pids.has(pid)));
    const holders = await this.inProcesses(pids, new Set(paths));
    return holders ?? new Map();
  }

  /** Null if none of them can be inspected. It pauses often, since a machine can have very many descriptors. */
  async inProcesses(pids: readonly number[], paths: ReadonlySet<string>): Promise<Holders | null> {
    const pace = pacer();
    let holders: Holders | null = null;
    for (const pid of pids) {
      await pace();
      const descriptors = await this.descriptorsOf(pid);
      if (!descriptors) continue;
      holders ??= new Map();
      for (const descriptor of descriptors) {
        if (paths.has(descriptor.target) && holdsLock(descriptor))
          holders.set(descriptor.target, descriptor);
        await pace();
      }
    }
    return holders;
  }

  private async searchForWanted(): Promise<Holders> {
    const paths = new Set(this.wanted);
    this.wanted.clear();
    const holders: Holders = new Map();
    const searched = new Set<number>();
    for (let listings = 0; listings < MAX_LISTINGS; listings++) {
      const pids = processIds().filter((pid) => !searched.has(pid));
      if (pids.length === 0) break;
      for (const pid of pids) searched.add(pid);
      for (const [path, holder] of (await this.inProcesses(pids, paths)) ?? [])
        holders.set(path, holder);
    }
    this.forgetOldMisses();
    for (const path of paths) {
      if (holders.has(path)) this.misses.delete(path);
      else this.misses.set(path, { at: this.clock.elapsed(), pids: searched });
    }
    return holders;
  }

  private forgetOldMisses(): void {
    const oldest = this.clock.elapsed() - RECHECK_MS;
    for (const [path, { at }] of this.misses) if (at <= oldest) this.misses.delete(path);
  }
}
