/** What a harness tells the kit about drivers, and a helper for those that lock a file for each session. */

import type { Host } from '../../core/model/vocabulary';
import { statOf } from '../../system/files';
import {
  FREE,
  changedLocks,
  type LockProbe,
  type LockState,
  type LockStates,
  type LockTargets,
  type PollRequest,
} from '../../system/locks/probe';

/** Knows which sessions are held by a process. It names the logs to read, however old they are. */
export interface Liveness {
  /** The ids of the sessions that may be written to now. Their logs are checked on every poll. */
  activeIds(): Iterable<string>;
  /**
   * Finds out afresh, and returns the ids whose driver may have changed, or `all`. Their logs are
   * then read again. `updated` has the ids whose log has just been read, or is gone.
   */
  poll(request: PollRequest, updated: ReadonlySet<string>): Promise<Iterable<string> | 'all'>;
  /** Takes a first look before the logs are read, so that the time to read them counts towards `steadySince`. */
  lookAhead?(): Promise<void>;
  /** The elapsed time since which no driver has come or gone. An alarm's second look is timed from then. */
  readonly steadySince?: number;
  /** Says in a few words how drivers are found, for the diagnostics page. */
  health(): string;
  /** The detached program that Foundling started for this source, if it is running. */
  host?(): Host | null;
  close?(): void;
}

/** The `flock` of each session that has a lock file. */
export class SessionLocks {
  private readonly targets: LockTargets;
  private readonly ids = new Set<string>();
  private states: LockStates = { known: new Map(), otherwise: FREE };

  /** `folder` holds all the lock files. */
  constructor(
    private readonly probe: LockProbe,
    folder: string,
  ) {
    this.targets = probe.track(folder);
  }

  /** Why no lock in the folder can be seen, if that is so. */
  get whyAllUnknown(): string | null {
    return this.states.otherwise.kind === 'unknown' ? this.states.otherwise.why : null;
  }

  /** Follows a session's lock file, or stops if `path` is null or missing. Call it again if the file is replaced. */
  set(id: string, path: string | null): void {
    const stats = path === null ? null : statOf(path);
    if (path !== null && stats) {
      this.ids.add(id);
      this.targets.set(id, path, stats);
    } else {
      this.ids.delete(id);
      this.targets.delete(id);
    }
  }

  has(id: string): boolean {
    return this.ids.has(id);
  }

  stateOf(id: string): LockState {
    return this.states.known.get(id) ?? this.states.otherwise;
  }

  holderOf(id: string): number | null {
    const state = this.stateOf(id);
    return state.kind === 'held' ? state.pid : null;
  }

  /** The ids whose lock is held, or may be. */
  heldIds(): string[] {
    return [...this.states.known.keys()];
  }

  /** Returns the ids whose lock has changed. */
  async poll(request: PollRequest): Promise<string[]> {
    const confirm = new Set([...request.confirm].filter((id) => this.has(id)));
    const before = this.states;
    this.states = await this.probe.check(this.targets, { ...request, confirm });
    return changedLocks(before, this.states, this.ids);
  }

  close(): void {
    this.probe.untrack(this.targets);
  }
}
