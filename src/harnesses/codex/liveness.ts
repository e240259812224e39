/** Tells which of a thread's holders drives it. Having a thread loaded is not running its turn. */

import type { Driver } from '../../core/model/vocabulary';
import { countOf } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import type { PollRequest } from '../../system/locks/probe';
import type { Machine } from '../../system/machine';
import { readProcessFile } from '../../system/procfs';
import type { Catalogue } from '../kit/catalogue';
import type { Liveness } from '../kit/liveness';
import { changedKeys } from '../kit/maps';
import type { Daemon, DaemonStatus } from './daemon';
import type { ThreadFold } from './fold';
import type { Thread } from './format';
import { Holders, isEditorsHost, isItsOwnExec, kindOfHolder, type Holder } from './holders';

/** How often the daemon is asked about open turns, and the least time between two routine searches. */
const REPEAT_MS = 2000;
/** A turn that was written to this lately is searched for a writer before its alarm falls due. */
const RECENT_MS = 60_000;
/** A process's start is worked out from two figures that each count in hundredths of a second. */
const START_SLACK_MS = 50;

const SHARED_HOME =
  'its home is mounted into this container, from which a Codex outside cannot be seen';

export class CodexLiveness implements Liveness {
  readonly holders: Holders;
  /** The daemon's last answers. Each holds for the `progressOf` that the thread had before it was asked. */
  private answers = new Map<string, { status: DaemonStatus; progress: string }>();
  /** The progress at which a turn was proved to have no holder. One that loads it later is not driving it. */
  private readonly abandoned = new Map<string, string>();
  /** The turn in which each thread was last seen with a holder. */
  private readonly seenHeld = new Map<string, string | null | undefined>();
  private readonly isHomeShared: boolean;
  private askedAt = -Infinity;
  private searchedAt = -Infinity;

  constructor(
    home: string,
    private readonly machine: Machine,
    private readonly catalogue: Catalogue<ThreadFold>,
    private readonly daemon: Daemon,
  ) {
    this.holders = new Holders(home, machine);
    this.isHomeShared = machine.inContainer && isMountPoint(home);
  }

  activeIds(): string[] {
    return this.holders.ids();
  }

  async poll(request: PollRequest, updated: ReadonlySet<string>): Promise<string[] | 'all'> {
    const { holders } = this;
    for (const id of updated) if (!this.catalogue.get(id)) this.forget(id);
    const whyBefore = holders.whyAllUnknown;
    const relocked = await holders.pollLocks(request);
    const changed = [
      ...relocked,
      ...(await this.askDaemon([...relocked, ...request.confirm])),
      ...(await this.searchWriters(request, updated)),
    ];
    for (const { id, fold } of this.threads(holders.ids())) this.seenHeld.set(id, fold.turn?.id);
    for (const thread of this.threads(request.recheckOnly ? [] : request.confirm))
      if (thread.fold.isTurnOpen && this.driverOf(thread).kind === 'gone')
        this.abandoned.set(thread.id, progressOf(thread));
    return holders.whyAllUnknown === whyBefore ? changed : 'all';
  }

  driverOf(thread: Thread): Driver {
    const { fold } = thread;
    if (!fold.isTurnOpen) return { kind: 'gone' };
    const pid = this.drivingHolder(thread)?.pid;
    if (pid !== undefined)
      return { kind: 'alive', streaming: fold.turn?.unanswered.length === 0, pid };
    const why = this.whyUnknown(thread, this.holders);
    return why === null ? { kind: 'gone' } : { kind: 'unknown', why };
  }

  /** Returns why a holder that cannot be seen may have the thread, if one may. */
  whyUnknown({ id, fold }: Thread, holders: Holders): string | null {
    const mayBeOutside =
      this.isHomeShared &&
      holders.hasLockFile(id) &&
      holders.of(id).length === 0 &&
      fold.changedAt > this.machine.bootedAt() &&
      this.seenHeld.get(id) !== fold.turn?.id;
    return holders.whyUnknown(id) ?? (mayBeOutside ? SHARED_HOME : null);
  }

  /** Returns what the daemon said of a thread, unless the thread has moved on since. */
  statusOf(thread: Thread): DaemonStatus | null {
    const answer = this.answers.get(thread.id);
    return answer?.progress === progressOf(thread) ? answer.status : null;
  }

  /** Returns how a driven thread can be stopped. A signal to its root's `exec` would end the root too. */
  wayToStop(thread: Thread): 'daemon' | 'signal' | null {
    const holder = thread.fold.isTurnOpen ? this.drivingHolder(thread) : undefined;
    if (!holder) return null;
    if (this.answers.has(thread.id)) return 'daemon';
    return isItsOwnExec(holder, thread) ? 'signal' : null;
  }

  health(): string {
    const loaded = countOf(this.holders.ids().length, 'thread');
    return `${loaded} loaded, ${this.answers.size} with an open turn in the daemon`;
  }

  close(): void {
    this.holders.close();
  }

  private forget(id: string): void {
    this.abandoned.delete(id);
    this.seenHeld.delete(id);
  }

  private drivingHolder(thread: Thread): Holder | undefined {
    const status = this.statusOf(thread);
    const workedAt = thread.fold.turn?.workedAt ?? 0;
    return this.holders.of(thread.id).find((holder) => {
      const { hasLock, since } = holder;
      // It exits when its turn ends, so no clock, which may have been set, need be trusted.
      if (isItsOwnExec(holder, thread)) return true;
      if (hasLock && status !== null) return status !== 'idle';
      if (hasLock && this.abandoned.get(thread.id) === progressOf(thread)) return false;
      if (thread.fold.turn?.isOfExec && isEditorsHost(holder)) return false;
      return since <= workedAt + START_SLACK_MS;
    });
  }

  private threads(ids: Iterable<string>): Thread[] {
    return [...new Set(ids)].flatMap((id) => this.catalogue.get(id) ?? []);
  }

  /** Asks about the open turns that may be the daemon's, at once if one of them is `urgent`. */
  private async askDaemon(urgent: readonly string[]): Promise<string[]> {
    const { holders, answers: before } = this;
    const { clock, log } = this.machine;
    const open = this.threads(holders.ids()).filter(
      ({ id, fold }) =>
        fold.isTurnOpen &&
        holders.of(id).some((one) => one.hasLock && kindOfHolder(one) !== 'exec'),
    );
    const isDue = clock.elapsed() - this.askedAt >= REPEAT_MS;
    if (open.length > 0 && !isDue && !open.some(({ id }) => urgent.includes(id))) return [];
    const statuses = await this.daemon
      .statuses(open.map(({ id }) => id))
      .catch((error: unknown) => {
        log.debug(`Codex's daemon could not be asked: ${errorMessage(error)}.`);
        return null;
      });
    if (open.length > 0) this.askedAt = clock.elapsed();
    this.answers = new Map(
      open.flatMap((thread) => {
        const status = statuses?.get(thread.id);
        const fresh = status && { status, progress: progressOf(thread) };
        // One missed answer must not end a wait, or pass an idle thread off as driven.
        const answer = statuses || urgent.includes(thread.id) ? fresh : before.get(thread.id);
        return answer ? [[thread.id, answer]] : [];
      }),
    );
    return changedKeys(before, this.answers);
  }

  /** Looks for an old release before any alarm or message, and behind a turn that moves with no holder. */
  private async searchWriters(
    { confirm, recheckOnly }: PollRequest,
    updated: ReadonlySet<string>,
  ): Promise<string[]> {
    const { clock } = this.machine;
    const isMoving = ({ fold }: Thread): boolean =>
      fold.isTurnOpen && clock.now() - fold.changedAt < RECENT_MS;
    const isDue = clock.elapsed() - this.searchedAt >= REPEAT_MS;
    const mustRetry = isDue && this.holders.whyAllUnknown !== null;
    const threads = [
      ...this.threads(isDue || !recheckOnly ? confirm : []),
      ...this.threads(isDue ? updated : []).filter(isMoving),
      ...(mustRetry ? [...this.catalogue.sessions()].filter(({ fold }) => fold.isTurnOpen) : []),
    ].filter((thread) => this.driverOf(thread).kind !== 'alive');
    if (threads.length > 0) this.searchedAt = clock.elapsed();
    return this.holders.searchWriters(threads);
  }
}

function progressOf({ fold }: Thread): string {
  return `${fold.turn?.id} ${fold.newestEntry}`;
}

function isMountPoint(path: string): boolean {
  const escaped = path.replace(
    /[ \t\n\\]/g,
    (one) => `\\${one.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
  const mounts = readProcessFile(process.pid, 'mountinfo') ?? '';
  return mounts.split('\n').some((mount) => mount.split(' ')[4] === escaped);
}
