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
import {
  NO_PROCESSES,
  findProcesses,
  pageOf,
  askProcesses,
  type DshProcesses,
  type Uncertainty,
} from './hosts';
import type { Layout } from './layout';
import type { Session } from '../kit/session';

/** How often to look for new dsh processes, and how often to ask again those that drive or stay mute. */
const SCAN_MS = 3000;
const ASK_MS = 5000;

type UnknownDriver = Extract<Driver, { kind: 'unknown' }>;

/** Who drives each session of a home: by `session.lock` where there is one, else by asking the hosts. */
export class Liveness {
  dshProcesses: DshProcesses = NO_PROCESSES;
  private readonly targets: LockTargets;
  private readonly lockable = new Set<string>();
  private locks: LockStates = { known: new Map(), otherwise: FREE };
  private holderPages = new Map<number, string | null>();
  private scannedAt = -Infinity;
  private askedAt = -Infinity;

  constructor(
    private readonly layout: Layout,
    private readonly machine: Machine,
    private readonly sessions: ReadonlyMap<string, Session>,
  ) {
    this.targets = machine.locks.track(layout.location);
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
  uncertaintyAbout(session: Session, { uncertainties }: DshProcesses): UnknownDriver | null {
    const isNewer = ({ fold }: Session, since: number): boolean =>
      (fold.header?.createdAt ?? Infinity) >= since;
    // Until the session that a run created shows up, it might be at work on any.
    const isUnbounded = ({ createsOnly }: Uncertainty): boolean =>
      !createsOnly ||
      ![...this.sessions.values()].some(
        (other) => isNewer(other, createsOnly.since) && other.fold.header?.cwd === createsOnly.cwd,
      );
    const unbounded = uncertainties.find(isUnbounded);
    if (unbounded) return { kind: 'unknown', why: unbounded.why };
    // Where locks cannot be seen, as on a network filesystem, neither can every host.
    if (this.locks.otherwise.kind === 'unknown') return this.locks.otherwise;
    const run = uncertainties.find(
      ({ createsOnly }) => createsOnly && isNewer(session, createsOnly.since),
    );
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
    const { dshProcesses } = this;
    const now = this.machine.clock.now();
    const unsettled =
      dshProcesses.uncertainties.length > 0 ||
      dshProcesses.hosts.some(({ running }) => running.size > 0);
    let due =
      urgent ||
      !dshProcesses.pids.every(isRunning) ||
      (unsettled && Math.abs(now - this.askedAt) >= ASK_MS);
    if (!due && Math.abs(now - this.scannedAt) >= SCAN_MS) {
      this.scannedAt = now;
      const found = await findProcesses(this.layout, this.machine, false).catch(() => []);
      due = !isDeepStrictEqual(
        found.map(({ pid }) => pid),
        dshProcesses.pids,
      );
    }
    if (!due) return false;
    this.dshProcesses = await askProcesses(this.layout, this.machine);
    this.askedAt = this.scannedAt = this.machine.clock.now();
    return !isDeepStrictEqual(dshProcesses, this.dshProcesses);
  }

  isListedRunning(id: string): boolean {
    return this.dshProcesses.hosts.some(({ running }) => running.has(id));
  }

  /** A lock is held for as long as a host has the session open, so driving also takes an open turn. */
  driverOf(id: string, session: Session, atRest: boolean): Driver {
    const { fold } = session;
    const alive = (pid: number): Driver =>
      fold.turnOpen ? { kind: 'alive', streaming: fold.inStep, pid } : { kind: 'gone' };
    let uncertainty;
    if (this.hasLock(id)) {
      const lock = this.locks.known.get(id) ?? this.locks.otherwise;
      if (lock.kind === 'held') return alive(lock.pid);
      uncertainty = lock.kind === 'unknown' ? lock : null;
    } else {
      const host = this.dshProcesses.hosts.find(({ running }) => running.has(id));
      // The host's word can be ahead of the log, which it writes a moment later.
      if (host && !atRest) return { kind: 'alive', streaming: fold.inStep, pid: host.pid };
      uncertainty = atRest ? null : this.uncertaintyAbout(session, this.dshProcesses);
    }
    return uncertainty === null || atRest ? { kind: 'gone' } : uncertainty;
  }

  /** The page of the host that has the session. */
  pageOf(id: string): string | null {
    const host = this.dshProcesses.hosts.find(({ running }) => running.has(id));
    return this.holderPages.get(this.holderOf(id) ?? 0) ?? (host ? pageOf(host.address) : null);
  }

  close(): void {
    this.machine.locks.untrack(this.targets);
  }
}
