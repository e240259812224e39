/** Finds who drives each session: by `session.lock` where there is one, and else by asking the hosts. */

import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Driver, Host } from '../../core/model/vocabulary';
import { countOf } from '../../core/wording/text';
import { statOf } from '../../system/files';
import type { PollRequest } from '../../system/locks/probe';
import type { Machine } from '../../system/machine';
import { isRunning } from '../../system/processes';
import type { Catalogue } from '../kit/catalogue';
import { SessionLocks, type Liveness } from '../kit/liveness';
import { isAtRest, type SessionFold } from './fold';
import type { DshSession } from './format';
import {
  NO_PROCESSES,
  askProcesses,
  findProcesses,
  pageOf,
  writeMarkOf,
  type DshProcesses,
  type WebHost,
} from './hosts';
import { versionOf, type Layout } from './layout';
import type { OwnHost } from './own-host';

/** How often to search for new dsh processes. Without `/proc`, each search runs `ps`. */
const SEARCH_MS = process.platform === 'linux' ? 750 : 3000;
/** How often to ask again the processes that are driving, or that gave no answer. */
const ASK_MS = 5000;
/** How often to check the sessions that have no lock, while a process runs that could resume one. */
const SCAN_MS = 750;
/** The first format whose writers all take `session.lock`. */
const LOCKING_FORMAT = 2;

type UnknownDriver = Extract<Driver, { kind: 'unknown' }>;

export class DshLiveness implements Liveness {
  readonly locks: SessionLocks;
  processes: DshProcesses = NO_PROCESSES;
  private whyAllUncertain: string | null = null;
  /** The page of each process that holds a lock, by pid. */
  private holderPages = new Map<number, string | null>();
  private searchedAt = -Infinity;
  private askedAt = -Infinity;
  private scannedAt = -Infinity;
  /** The write mark of each process, from just before the last scan. */
  private writeMarks: (number | null)[] = [];

  constructor(
    private readonly layout: Layout,
    private readonly machine: Machine,
    private readonly catalogue: Catalogue<SessionFold>,
    private readonly ownHost: OwnHost,
  ) {
    this.locks = new SessionLocks(machine.locks, layout.location);
  }

  activeIds(): string[] {
    return [...this.locks.heldIds(), ...runningIds(this.processes), ...this.findResumed()];
  }

  async poll(request: PollRequest, updated: ReadonlySet<string>): Promise<string[] | 'all'> {
    const { catalogue, locks } = this;
    for (const id of updated) {
      const session = catalogue.get(id);
      locks.set(id, session && !ignoresLock(session) ? lockPathOf(session) : null);
    }
    // A session in one long call has an old log, and only its lock shows that it is at work.
    const skipped = catalogue.skippedSessions();
    for (const session of skipped) locks.set(session.id, lockPathOf(session));
    const [before, viewBefore] = [this.processes, this.sharedView()];
    const changed = await locks.poll(request);
    if (changed.length > 0) await this.findHolderPages();
    const isUrgent =
      this.ownHost.hasChanged() ||
      [...request.confirm].some((id) => catalogue.get(id) && !locks.has(id)) ||
      [...updated].some((id) => this.disagreesWithHosts(id));
    if (isUrgent || (await this.isTimeToAsk())) {
      this.processes = await askProcesses(this.layout, this.machine);
      this.askedAt = this.searchedAt = this.machine.clock.now();
      this.logUncertainties(before);
    }
    // A run that takes no lock may be at work on any session that was written since it began.
    for (const { createsOnly: run } of this.processes.uncertainties)
      for (const { id, modifiedAt } of skipped)
        if (run && modifiedAt >= run.since) catalogue.want(id);
    this.whyAllUncertain = this.findWhyAllUncertain(this.processes);
    if (!isDeepStrictEqual(viewBefore, this.sharedView())) return 'all';
    if (isDeepStrictEqual(before, this.processes)) return changed;
    return [...changed, ...runningIds(before), ...runningIds(this.processes)];
  }

  /** A lock is held for as long as a host has the session open, so driving also takes an open turn. */
  driverOf(session: DshSession): Driver {
    const { id, fold } = session;
    if (isAtRest(session)) return { kind: 'gone' };
    if (this.locks.has(id)) {
      const lock = this.locks.stateOf(id);
      if (lock.kind === 'unknown') return lock;
      return lock.kind === 'held' && fold.turnOpen
        ? { kind: 'alive', streaming: fold.inStep, pid: lock.pid }
        : { kind: 'gone' };
    }
    // The host's answer can be ahead of the log, which it writes a moment later.
    const host = this.hostRunning(id);
    if (host) return { kind: 'alive', streaming: fold.inStep, pid: host.pid };
    return this.uncertaintyAbout(session, this.processes) ?? { kind: 'gone' };
  }

  /** Returns why a process that cannot be asked may be driving a session that has no lock, if one may. */
  uncertaintyAbout({ fold }: DshSession, processes: DshProcesses): UnknownDriver | null {
    const why =
      processes === this.processes ? this.whyAllUncertain : this.findWhyAllUncertain(processes);
    if (why !== null) return { kind: 'unknown', why };
    const run = processes.uncertainties.find(
      ({ createsOnly }) => createsOnly && isCreatedSince(fold, createsOnly.since),
    );
    return run ? { kind: 'unknown', why: run.why, temporary: true } : null;
  }

  hostRunning(id: string): WebHost | undefined {
    return this.processes.hosts.find(({ running }) => running.has(id));
  }

  /** Returns the page of the host that has the session. */
  pageOf(id: string): string | null {
    const host = this.hostRunning(id);
    const holderPage = this.holderPages.get(this.locks.holderOf(id) ?? 0);
    return holderPage ?? (host ? pageOf(host.address) : null);
  }

  /** Says what a session's liveness rests on, for the inspector. */
  evidenceFor(session: DshSession): string {
    return this.locks.has(session.id)
      ? lockPathOf(session)
      : `none in this format; ${countOf(this.processes.hosts.length, 'host')} answered`;
  }

  health(): string {
    const { hosts, pids } = this.processes;
    return `${hosts.length} of ${countOf(pids.length, 'dsh process', 'dsh processes')} answered`;
  }

  host(): Host | null {
    return this.ownHost.status(this.processes);
  }

  close(): void {
    this.locks.close();
  }

  /**
   * Returns the sessions without a lock that a process has just resumed: an old dsh adds to the log,
   * and a new one creates the lock. Asking a host instead would have it list every session.
   */
  private findResumed(): string[] {
    const { hosts, uncertainties } = this.processes;
    const mayBeNewDsh = uncertainties.some(({ createsOnly }) => !createsOnly);
    if ((hosts.length === 0 && !mayBeNewDsh) || !this.isTimeToScan()) return [];
    const isResumed = (session: DshSession): boolean =>
      (hosts.length > 0 && (statOf(session.file?.path ?? '')?.mtimeMs ?? 0) > session.modifiedAt) ||
      (mayBeNewDsh && statOf(lockPathOf(session)) !== null);
    return [...this.catalogue.sessions()]
      .filter((session) => !this.locks.has(session.id) && isResumed(session))
      .map(({ id }) => id);
  }

  /** Whether a process may have written since the last scan, which is taken to follow at once. */
  private isTimeToScan(): boolean {
    const { pids } = this.processes;
    const now = this.machine.clock.elapsed();
    // This is the last chance to scan for a process that has ended, since it is about to be forgotten.
    if (now - this.scannedAt < SCAN_MS && pids.every(isRunning)) return false;
    const marks = pids.map(writeMarkOf);
    if (!marks.includes(null) && isDeepStrictEqual(marks, this.writeMarks)) return false;
    this.scannedAt = now;
    this.writeMarks = marks;
    return true;
  }

  /** Whether a session without a lock has opened or closed a turn since the hosts were asked. */
  private disagreesWithHosts(id: string): boolean {
    const session = this.catalogue.get(id);
    if (!session || this.locks.has(id) || isAtRest(session)) return false;
    return (this.hostRunning(id) !== undefined) !== session.fold.turnOpen;
  }

  /** Whether the hosts' answers may have changed. Listing its sessions is work for a host. */
  private async isTimeToAsk(): Promise<boolean> {
    const { pids, uncertainties } = this.processes;
    const now = this.machine.clock.now();
    const mayChange = uncertainties.length > 0 || runningIds(this.processes).length > 0;
    if (!pids.every(isRunning) || (mayChange && Math.abs(now - this.askedAt) >= ASK_MS))
      return true;
    if (Math.abs(now - this.searchedAt) < SEARCH_MS) return false;
    this.searchedAt = now;
    const found = await findProcesses(this.layout, this.machine, false).catch(() => []);
    return found.map(({ pid }) => pid).join() !== pids.join();
  }

  private findWhyAllUncertain({ uncertainties }: DshProcesses): string | null {
    // Until the session that a run created shows up, it might be at work on any.
    const unbounded = uncertainties.find(
      ({ createsOnly: run }) =>
        !run ||
        ![...this.catalogue.sessions()].some(
          ({ fold }) => isCreatedSince(fold, run.since) && fold.header?.cwd === run.cwd,
        ),
    );
    // Where locks cannot be seen, as on a network filesystem, neither can every host.
    return unbounded?.why ?? this.locks.whyAllUnknown;
  }

  /** Returns what every session's observation depends on. */
  private sharedView(): unknown {
    const { hosts, uncertainties } = this.processes;
    return [hosts.length > 0, uncertainties, this.whyAllUncertain];
  }

  private async findHolderPages(): Promise<void> {
    const holders = new Set(this.locks.heldIds().flatMap((id) => this.locks.holderOf(id) ?? []));
    this.holderPages = new Map();
    for (const pid of holders) {
      const [address] = await this.machine.processes.loopbackAddresses(pid).catch(() => []);
      this.holderPages.set(pid, address === undefined ? null : pageOf(address));
    }
  }

  private logUncertainties(before: DshProcesses): void {
    for (const { why } of this.processes.uncertainties)
      if (!before.uncertainties.some((earlier) => earlier.why === why))
        this.machine.log.warn(`In ${this.layout.location}, ${why}.`);
  }
}

function runningIds({ hosts }: DshProcesses): string[] {
  return hosts.flatMap(({ running }) => [...running]);
}

function isCreatedSince({ header }: SessionFold, since: number): boolean {
  return (header?.createdAt ?? Infinity) >= since;
}

function lockPathOf({ path }: DshSession): string {
  return join(path, 'session.lock');
}

/** Whether any lock in its folder was left by a newer dsh than the one that writes it now. */
function ignoresLock({ file, preferredFile }: DshSession): boolean {
  return file !== preferredFile && versionOf(file) < LOCKING_FORMAT;
}
