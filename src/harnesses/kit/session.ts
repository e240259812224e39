import { basename, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Quote } from '../../core/model/vocabulary';
import { ifReadable, changeToken, statOf } from '../../system/files';
import { unreadable } from './quote';
import { SessionFold } from '../dsh/fold';
import { Log } from './log-reader';
import { logsIn, type LogFile } from '../dsh/layout';

/** How long a read goes on before others get a turn. */
export const SLICE_MS = 30;
/** Copying a folder dates its files within this of each other, in any order. */
const COPY_MS = 60_000;
/** The first format whose writers all take `session.lock`. */
const LOCKING_FORMAT = 2;

const UNWRITTEN = new SessionFold();

/**
 * One session's folder. A migration leaves the old log beside the new one, and an older dsh may go
 * on writing to it, so the session is whichever of its logs has the newest event.
 */
export class Session {
  modifiedAt = 0;
  /** Its last read stopped part-way, so its fold says nothing true yet. */
  behind = false;
  /** One for each format, the newest first. */
  private logs: Log[] = [];
  private live: Log | undefined;
  private closed: Quote | null = null;
  private stamp = '';

  constructor(readonly folder: string) {}

  get file(): LogFile | null {
    return this.live?.file ?? null;
  }

  get fold(): SessionFold {
    return this.live?.fold ?? UNWRITTEN;
  }

  get problem(): Quote | null {
    return this.closed ?? this.live?.problem ?? null;
  }

  get checkpoints(): readonly number[] {
    return this.live?.checkpoints ?? [0];
  }

  get id(): string {
    return this.fold.header?.id ?? basename(this.folder);
  }

  get lockPath(): string {
    return join(this.folder, 'session.lock');
  }

  /** The log in a newer format that lacks its latest events, if there is one. */
  get outdatedMigration(): LogFile | null {
    const [newest] = this.logs;
    return newest && newest !== this.live ? newest.file : null;
  }

  /** Any lock in its folder was left by a newer dsh than the one that writes it now. */
  get ignoresLock(): boolean {
    return this.outdatedMigration !== null && (this.file?.version ?? 0) < LOCKING_FORMAT;
  }

  /** Of two folders that hold one session, dsh writes in the one that it named, and a copy never grows. */
  outranks(other: Session): boolean {
    const [mine = [], theirs = []] = [this, other].map(({ folder, id, file, fold }) => [
      Number(basename(folder) === id),
      file?.version ?? 0,
      fold.nextSeq,
      -(statOf(folder)?.birthtimeMs ?? 0),
    ]);
    return (mine.map((rank, at) => rank - (theirs[at] ?? 0)).find(Boolean) ?? 0) > 0;
  }

  /** Finds its logs without reading them, which is enough to tell its age. */
  locate(): void {
    this.follow(ifReadable(() => logsIn(this.folder)) ?? []);
  }

  /** Whether there may be more to read than at the last call. */
  poll(): boolean {
    const logs = this.logs.map(({ file }) => statOf(file.path));
    const folder = statOf(this.folder);
    const stamp = [folder, ...logs].map(changeToken).join();
    if (stamp === this.stamp) return this.behind;
    this.stamp = stamp;
    this.modifiedAt =
      Math.max(0, ...logs.map((log) => log?.mtimeMs ?? 0)) || (folder?.mtimeMs ?? 0);
    return true;
  }

  /** Returns false if it stopped at `deadline`, a `performance.now()`, with more to read. */
  read(deadline = Infinity): boolean {
    try {
      this.follow(logsIn(this.folder));
      this.closed = null;
    } catch (error) {
      this.closed = unreadable(this.file?.path ?? this.folder, error);
    }
    const rivals = this.closed ? [] : this.mayBeLive();
    this.behind = rivals.map((log) => log.read(deadline)).includes(false);
    const [newest] = rivals;
    if (newest && !this.behind)
      this.live = newest.problem ? newest : rivals.reduce((a, b) => (isLater(b, a) ? b : a));
    // What the system refused may be allowed next time.
    if (this.closed ?? this.live?.refused) this.stamp = '';
    return !this.behind;
  }

  async readToEnd(): Promise<void> {
    while (!this.read(performance.now() + SLICE_MS)) await setImmediate();
  }

  private follow(files: readonly LogFile[]): void {
    this.logs = files.map(
      (file) => this.logs.find((log) => log.file.path === file.path) ?? new Log(file),
    );
    this.live = this.logs.find((log) => log === this.live) ?? this.logs[0];
  }

  /** Leaves out the logs that were last written well before the newest format was. */
  private mayBeLive(): Log[] {
    const [newest, ...older] = this.logs;
    if (!newest) return [];
    const writtenAt = ({ file }: Log): number => statOf(file.path)?.mtimeMs ?? 0;
    return [newest, ...older.filter((log) => writtenAt(log) > writtenAt(newest) - COPY_MS)];
  }
}

function isLater(log: Log, other: Log): boolean {
  return log.fold.changedAt > other.fold.changedAt;
}
