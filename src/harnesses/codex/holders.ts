/** Finds the processes that have threads loaded: by the writer lock, or by the open rollout. */

import { basename, join } from 'node:path';
import { errorMessage } from '../../system/errors';
import { changeToken, pathsIn, realPath, statOf } from '../../system/files';
import type { PollRequest } from '../../system/locks/probe';
import { findWriters, type Writer } from '../../system/locks/writers';
import type { Machine } from '../../system/machine';
import { SessionLocks } from '../kit/liveness';
import { changedKeys } from '../kit/maps';
import type { Thread } from './format';
import { LOCKS } from './layout';

/** Codex's options that may come before a subcommand and take the next argument as their value. */
const TAKES_VALUE =
  /^(-[acCimps]|--(config|model|profile|sandbox|ask-for-approval|cd|image|add-dir|enable|disable|remote))$/;
const RUNS_ONE_TURN = new Set(['exec', 'e', 'review']);

export interface Holder {
  pid: number;
  /** It cannot have had the thread before this time. */
  since: number;
  /** Empty if it cannot be inspected. */
  argv: readonly string[];
  /** An old release takes no lock. */
  hasLock: boolean;
}

export class Holders {
  private readonly locks: SessionLocks;
  private readonly folder: string;
  private folderToken = '';
  private lockFiles = new Map<string, { inode: number; bornAt: number }>();
  private writers: (Writer & { id: string })[] = [];
  private whySearchFailed: string | null = null;
  private byId = new Map<string, Holder[]>();

  constructor(
    home: string,
    private readonly machine: Machine,
  ) {
    this.folder = realPath(join(home, LOCKS));
    this.locks = new SessionLocks(machine.locks, home);
  }

  /** Why no thread can be shown to have no holder, if that is so. */
  get whyAllUnknown(): string | null {
    return this.locks.whyAllUnknown ?? this.whySearchFailed;
  }

  whyUnknown(id: string): string | null {
    const lock = this.locks.stateOf(id);
    return lock.kind === 'unknown' ? lock.why : this.whyAllUnknown;
  }

  ids(): string[] {
    return [...this.byId.keys()];
  }

  /** The one with the lock comes first. */
  of(id: string): readonly Holder[] {
    return this.byId.get(id) ?? [];
  }

  hasLockFile(id: string): boolean {
    return this.lockFiles.has(id);
  }

  /** Returns the ids whose lock or holders have changed. */
  async pollLocks(request: PollRequest): Promise<string[]> {
    const replaced = this.listLockFiles(request.confirm.size > 0);
    const changed = [...replaced, ...(await this.locks.poll(request))];
    const closed = this.writers.filter((writer) => !writer.isStillWriting());
    this.writers = this.writers.filter((writer) => !closed.includes(writer));
    return this.describe([...changed, ...closed.map(({ id }) => id)]);
  }

  /** Searches every process once for those that write these rollouts. Returns the ids that had or have one. */
  async searchWriters(threads: readonly Thread[]): Promise<string[]> {
    if (threads.length === 0 || this.locks.whyAllUnknown !== null) return [];
    const idByPath = new Map(threads.map(({ id, path }) => [realPath(path), id]));
    const earlier = this.writers.filter(({ path }) => idByPath.has(path));
    try {
      const writers = await findWriters(new Set(idByPath.keys()), this.machine.env);
      const found = writers.map((writer) => ({ ...writer, id: idByPath.get(writer.path) ?? '' }));
      this.writers = [...this.writers.filter((writer) => !earlier.includes(writer)), ...found];
      this.whySearchFailed = null;
      return await this.describe([...earlier, ...found].map(({ id }) => id));
    } catch (error) {
      this.whySearchFailed = `an old release of Codex cannot be looked for: ${errorMessage(error)}`;
      return [];
    }
  }

  close(): void {
    this.locks.close();
  }

  /** Returns the ids whose lock file came, went or was replaced, each of which changes the folder. */
  private listLockFiles(evenIfUnchanged: boolean): string[] {
    const token = changeToken(statOf(this.folder));
    if (token === this.folderToken && !evenIfUnchanged) return [];
    const before = this.lockFiles;
    this.folderToken = token;
    this.lockFiles = new Map();
    for (const path of pathsIn(this.folder)) {
      const id = /^([\da-f-]+)\.lock$/.exec(basename(path))?.[1];
      const stats = id && statOf(path);
      if (stats) this.lockFiles.set(id, { inode: stats.ino, bornAt: stats.birthtimeMs });
    }
    const replaced = changedKeys(before, this.lockFiles);
    for (const id of replaced) this.locks.set(id, join(this.folder, `${id}.lock`));
    return replaced;
  }

  private async describe(ids: string[]): Promise<string[]> {
    const { processes } = this.machine;
    const pids = ids.flatMap((id) => this.locks.holderOf(id) ?? []);
    if (ids.length > 0) pids.push(...this.writers.map(({ pid }) => pid));
    if (pids.length > 0) await processes.refresh(pids);
    for (const id of new Set(ids)) {
      const locker = this.locks.holderOf(id);
      const writers = this.writers.filter((writer) => writer.id === id).map(({ pid }) => pid);
      const holders: Holder[] = [];
      for (const pid of new Set(locker === null ? writers : [locker, ...writers])) {
        const hasLock = pid === locker;
        // A file server dates the lock by its own clock.
        const lockFile = hasLock && !this.locks.whyAllUnknown ? this.lockFiles.get(id) : undefined;
        const since = Math.max(processes.startTimeOf(pid) ?? 0, lockFile?.bornAt ?? 0);
        holders.push({ pid, since, hasLock, argv: processes.argvOf(pid) ?? [] });
      }
      if (holders.length > 0) this.byId.set(id, holders);
      else this.byId.delete(id);
    }
    return ids;
  }
}

/** Looks up one thread's holders now, apart from any poll. The result is closed, and stays as it is. */
export async function holdersNow(home: string, machine: Machine, thread: Thread): Promise<Holders> {
  const holders = new Holders(home, machine);
  try {
    await holders.pollLocks({ pollId: 0, confirm: new Set([thread.id]) });
    await holders.searchWriters([thread]);
    return holders;
  } finally {
    holders.close();
  }
}

/** Tells whether a holder runs one turn and exits, as `codex exec` does, or is a host that stays. */
export function kindOfHolder({ argv }: Holder): 'exec' | 'host' | 'unknown' {
  const args = argv.slice(1);
  const subcommand = args.find(
    (arg, at) => !arg.startsWith('-') && !TAKES_VALUE.test(args[at - 1] ?? ''),
  );
  if (!basename(argv[0] ?? '').startsWith('codex')) return 'unknown';
  if (subcommand === 'exec' || subcommand === 'e') return 'exec';
  return args.some((arg) => RUNS_ONE_TURN.has(arg)) ? 'unknown' : 'host';
}

/** Whether a holder is a `codex exec` that was started for this thread, and not for its root. */
export function isItsOwnExec(holder: Holder, { id, fold }: Thread): boolean {
  return kindOfHolder(holder) === 'exec' && (fold.parentId === null || holder.argv.includes(id));
}

/** Whether a holder is an app-server on standard input, as an editor starts it. No `exec` can run a turn there. */
export function isEditorsHost({ argv }: Holder): boolean {
  // On macOS a prompt is split into words, any of which may be `app-server`.
  const isOther = (arg: string): boolean =>
    RUNS_ONE_TURN.has(arg) || /listen|daemon|remote/.test(arg);
  return argv.includes('app-server') && !argv.some(isOther);
}
