import { isDeepStrictEqual } from 'node:util';
import type { Driver } from '../../core/model/vocabulary';
import { statOf } from '../../system/files';
import {
  FREE,
  changedLocks,
  type LockStates,
  type PollRequest,
  type LockTargets,
} from '../../system/locks/probe';
import type { Machine } from '../../system/machine';
import { isRunning } from '../../system/processes';
import { NOBODY, findProcesses, pageOf, takeCensus, type Census, type Doubt } from './hosts';
import type { Place } from './places';
import type { Session } from './session';

/** How often to look for new dsh processes, and how often to ask again those that drive or stay mute. */
const SCAN_MS = 3000;
const ASK_MS = 5000;

type UnknownDriver = Extract<Driver, { kind: 'unknown' }>;

/** Who drives each session of a home: by `session.lock` where there is one, else by asking the hosts. */
export class Liveness {
  census: Census = NOBODY;
  private readonly targets: LockTargets;
  private readonly lockable = new Set<string>();
  private locks: LockStates = { known: new Map(), otherwise: FREE };
  private holderPages = new Map<number, string | null>();
  private scannedAt = -Infinity;
  private askedAt = -Infinity;

  constructor(
    private readonly place: Place,
    private readonly machine: Machine,
    private readonly sessions: ReadonlyMap<string, Session>,
  ) {
    this.targets = machine.locks.track(place.location);
  }

  track(id: string, { lockPath, ignoresLock }: Session): void {
    const stats = ignoresLock ? null : statOf(lockPath);
    this.forget(id);
    if (!stats) return;
    this.lockable.add(id);
    this.targets.set(id, lockPath, stats);
  }

  forget(id: string): void {
    this.lockable.delete(id);
    this.targets.delete(id);
  }

  /** Why something unseen may have a session that has no lock. */
  doubtAbout(session: Session, { doubts }: Census): UnknownDriver | null {
    const isNewer = ({ fold }: Session, since: number): boolean =>
      (fold.header?.createdAt ?? Infinity) >= since;
    // Until the session that a run created shows up, it might be at work on any.
    const isUnbounded = ({ creator }: Doubt): boolean =>
      !creator ||
      ![...this.sessions.values()].some(
        (other) => isNewer(other, creator.since) && other.fold.header?.cwd === creator.cwd,
      );
    const unbounded = doubts.find(isUnbounded);
    if (unbounded) return { kind: 'unknown', why: unbounded.why };
    // Where locks cannot be seen, as on a network filesystem, neither can every host.
    if (this.locks.otherwise.kind === 'unknown') return this.locks.otherwise;
    const run = doubts.find(({ creator }) => creator && isNewer(session, creator.since));
    return run ? { kind: 'unknown', why: run.why, temporary: true } : null;
  }

  hasLock(id: string): boolean {
    return this.lockable.has(id);
  }

  holderOf(id: string): number | null {
    const lock = this.locks.known.get(id);
    return lock?.kind === 'held' ? lock.pid : null;
  }

  /** Returns the ids whose lock has changed. */
  async askLocks({ pollId, confirm }: PollRequest): Promise<string[]> {
    const question = { pollId, confirm: new Set([...confirm].filter((id) => this.hasLock(id))) };
    const before = this.locks;
    this.locks = await this.machine.locks.check(this.targets, question);
    const changed = changedLocks(before, this.locks, this.lockable);
    if (changed.length > 0) {
      const holders = new Set(
        [...this.locks.known.keys()].flatMap((id) => this.holderOf(id) ?? []),
      );
      this.holderPages = new Map();
      for (const pid of holders) {
        const [address] = await this.machine.processes.loopbackAddresses(pid).catch(() => []);
        this.holderPages.set(pid, address === undefined ? null : pageOf(address));
      }
    }
    return changed;
  }

  /** Asks only when the answer may have changed, since listing its sessions is work for a host. Returns whether it did. */
  async askHosts(urgent: boolean): Promise<boolean> {
    const { census } = this;
    const now = this.machine.clock.now();
    const unsettled =
      census.doubts.length > 0 || census.hosts.some(({ running }) => running.size > 0);
    let due =
      urgent ||
      !census.pids.every(isRunning) ||
      (unsettled && Math.abs(now - this.askedAt) >= ASK_MS);
    if (!due && Math.abs(now - this.scannedAt) >= SCAN_MS) {
      this.scannedAt = now;
      const found = await findProcesses(this.place, this.machine, false).catch(() => []);
      due = !isDeepStrictEqual(
        found.map(({ pid }) => pid),
        census.pids,
      );
    }
    if (!due) return false;
    this.census = await takeCensus(this.place, this.machine);
    this.askedAt = this.scannedAt = this.machine.clock.now();
    return !isDeepStrictEqual(census, this.census);
  }

  isListedRunning(id: string): boolean {
    return this.census.hosts.some(({ running }) => running.has(id));
  }

  /** A lock is held for as long as a host has the session open, so driving also takes an open turn. */
  driverOf(id: string, session: Session, atRest: boolean): Driver {
    const { fold } = session;
    const alive = (pid: number): Driver =>
      fold.turnOpen ? { kind: 'alive', streaming: fold.calling, pid } : { kind: 'gone' };
    let doubt;
    if (this.hasLock(id)) {
      const lock = this.locks.known.get(id) ?? this.locks.otherwise;
      if (lock.kind === 'held') return alive(lock.pid);
      doubt = lock.kind === 'unknown' ? lock : null;
    } else {
      const host = this.census.hosts.find(({ running }) => running.has(id));
      // The host's word can be ahead of the log, which it writes a moment later.
      if (host && !atRest) return { kind: 'alive', streaming: fold.calling, pid: host.pid };
      doubt = atRest ? null : this.doubtAbout(session, this.census);
    }
    return doubt === null || atRest ? { kind: 'gone' } : doubt;
  }

  /** The page of the host that has the session. */
  pageOf(id: string): string | null {
    const host = this.census.hosts.find(({ running }) => running.has(id));
    return this.holderPages.get(this.holderOf(id) ?? 0) ?? (host ? pageOf(host.address) : null);
  }

  close(): void {
    this.machine.locks.untrack(this.targets);
  }
}
