import type { Stats } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';

export type LockState =
  { kind: 'held'; pid: number } | { kind: 'free' } | { kind: 'unknown'; why: string };

export interface LockTarget {
  id: string;
  path: string;
  dev: number;
}

/** The files or directories whose locks one source follows, by the id of their agent. */
export class LockTargets {
  /** The ids that have been set since the probe last cleared this. A driver may just have taken one. */
  readonly recentlySet = new Set<string>();
  private readonly targets = new Map<string, LockTarget & { ino: number }>();
  private readonly inodes = new Map<number, LockTarget>();

  /** `folder` holds them all, and tells which filesystem they are on. */
  constructor(readonly folder: string) {}

  get byInode(): ReadonlyMap<number, LockTarget> {
    return this.inodes;
  }

  /**
   * Adds or replaces a target. Call it whenever the agent's files have changed. `path` must be a
   * real path, and `stats` is null if it does not exist yet.
   */
  set(id: string, path: string, stats: Stats | null): void {
    this.delete(id);
    const target = { id, path, dev: stats?.dev ?? 0, ino: stats?.ino ?? 0 };
    this.targets.set(id, target);
    this.recentlySet.add(id);
    if (stats) this.inodes.set(stats.ino, target);
  }

  delete(id: string): void {
    const inode = this.targets.get(id)?.ino ?? 0;
    if (this.inodes.get(inode)?.id === id) this.inodes.delete(inode);
    this.targets.delete(id);
    this.recentlySet.delete(id);
  }

  pathOf(id: string): string | undefined {
    return this.targets.get(id)?.path;
  }

  *paths(): Iterable<[id: string, path: string]> {
    for (const [id, { path }] of this.targets) yield [id, path];
  }
}

export interface PollRequest {
  /** The same for every source in one poll of the fleet, so that they can share a reading of the locks. */
  pollId: number;
  /** The agents to check the slower and surer way, from readings made after this request. */
  confirm: ReadonlySet<string>;
  /** No alarm or message will rest on this poll, so a costly search that has just been made need not be repeated. */
  recheckOnly?: boolean;
}

export interface LockStates {
  /** By id. */
  known: ReadonlyMap<string, LockState>;
  /** The state of every target that `known` leaves out. */
  otherwise: LockState;
}

/** Tells who holds a `flock`, without ever opening the locked file. */
export interface LockProbe {
  /** How it tells, for the diagnostics page. */
  readonly method: string;
  track(folder: string): LockTargets;
  untrack(targets: LockTargets): void;
  /** Never rejects: a lock that cannot be inspected is `unknown`. */
  check(targets: LockTargets, request: PollRequest): Promise<LockStates>;
}

export const FREE: LockState = { kind: 'free' };

export const REMOTE: LockState = {
  kind: 'unknown',
  why: 'it is on a network filesystem, where a lock taken by another machine cannot be seen',
};

export function allUnknown(why: string): LockStates {
  return { known: new Map(), otherwise: { kind: 'unknown', why } };
}

/** The ids whose lock differs between two checks. `everyId` is read only if all of them may. */
export function changedLocks(
  before: LockStates,
  after: LockStates,
  everyId: Iterable<string>,
): string[] {
  if (!isDeepStrictEqual(before.otherwise, after.otherwise)) return [...everyId];
  return [...before.known.keys(), ...after.known.keys()].filter(
    (id) => !isDeepStrictEqual(before.known.get(id), after.known.get(id)),
  );
}
