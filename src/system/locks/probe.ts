import type { Stats } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';

export type LockState =
  { kind: 'held'; pid: number } | { kind: 'free' } | { kind: 'unknown'; why: string };

/** The files or directories whose locks one source cares about, by the id of their owner. */
export class LockTargets {
  private readonly targets = new Map<string, { path: string; dev: number; ino: number }>();
  private readonly idByInode = new Map<number, string>();

  /** `folder` holds them all, and tells which filesystem they are on. */
  constructor(readonly folder: string) {}

  /** `path` must be a real path. With no `stats` it does not exist yet. */
  set(id: string, path: string, stats: Stats | null): void {
    this.delete(id);
    this.targets.set(id, { path, dev: stats?.dev ?? 0, ino: stats?.ino ?? 0 });
    if (stats) this.idByInode.set(stats.ino, id);
  }

  delete(id: string): void {
    const inode = this.targets.get(id)?.ino ?? 0;
    if (this.idByInode.get(inode) === id) this.idByInode.delete(inode);
    this.targets.delete(id);
  }

  pathOf(id: string): string | undefined {
    return this.targets.get(id)?.path;
  }

  withInode(inode: number): { id: string; path: string; dev: number } | undefined {
    const id = this.idByInode.get(inode);
    const target = id === undefined ? undefined : this.targets.get(id);
    return id === undefined || !target ? undefined : { id, ...target };
  }

  *paths(): Iterable<[id: string, path: string]> {
    for (const [id, { path }] of this.targets) yield [id, path];
  }
}

export interface PollRequest {
  /** Names the round of looks, so that its routine questions can share one reading of the machine. */
  pollId: number;
  /** Ids about to be alarmed on, which get the slower and surer check, begun after it was asked for. */
  confirm: ReadonlySet<string>;
}

export interface LockStates {
  known: ReadonlyMap<string, LockState>;
  /** The state of every target that `known` leaves out. */
  otherwise: LockState;
}

/** Tells who holds a `flock`, without ever opening the locked file. */
export interface LockProbe {
  readonly method: string;
  track(folder: string): LockTargets;
  untrack(targets: LockTargets): void;
  check(targets: LockTargets, question: PollRequest): Promise<LockStates>;
}

export const FREE: LockState = { kind: 'free' };

export const REMOTE: LockState = {
  kind: 'unknown',
  why: 'it is on a network filesystem, where a lock taken by another machine cannot be seen',
};

export function allUnknown(why: string): LockStates {
  return { known: new Map(), otherwise: { kind: 'unknown', why } };
}

/** The ids whose lock differs between two answers. `everyId` is walked only if they all may. */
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
