import type { Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { unreadable } from '../../core/quote';
import type { Quote } from '../../core/vocabulary';
import { errorCode, errorMessage } from '../../system/errors';
import { ifReadable, readRange, stampOf, statOf, withFile } from '../../system/files';
import { batchesOf } from './batches';
import { parseEvent } from './events';
import { SessionFold, requireKnownFormat } from './fold';
import { currentLog, type LogFile } from './places';
import { CROWDED_FIRST_FRAME } from './unloadable';

const SEAM_BYTES = 16;
/** A checkpoint is kept about this often, so that the end of a log can be shown without the rest. */
const MESSAGES_PER_CHECKPOINT = 50;

/** One session's folder, read on from the last whole frame. */
export class Session {
  file: LogFile | null = null;
  fold = new SessionFold();
  damage: Quote | null = null;
  /** Offsets of frames from which reading can begin. */
  checkpoints = [0];
  modifiedAt = 0;
  private offset = 0;
  /** The bytes just before `offset`. If they differ, the file was rewritten and must be read afresh. */
  private seam = '';
  private sinceCheckpoint = 0;
  private stamp = '';
  /** The log as it was when an event before `offset` was last known to be bad. */
  private whenBroken: Stats | null = null;

  constructor(readonly folder: string) {}

  get id(): string {
    return this.fold.header?.id ?? basename(this.folder);
  }

  get lockPath(): string {
    return join(this.folder, 'session.lock');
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

  /** Finds its log without reading it, which is enough to tell its age. */
  locate(): void {
    this.restart(ifReadable(() => currentLog(this.folder)));
  }

  /** Whether it may have changed since the last call. */
  poll(): boolean {
    const log = this.file && statOf(this.file.path);
    const folder = statOf(this.folder);
    const stamp = stampOf(folder) + stampOf(log);
    if (stamp === this.stamp) return false;
    this.stamp = stamp;
    this.modifiedAt = (log ?? folder)?.mtimeMs ?? 0;
    return true;
  }

  /** Returns false if it stopped at `deadline`, a `performance.now()`, with more to read. */
  read(deadline = Infinity): boolean {
    let { file } = this;
    try {
      file = currentLog(this.folder);
      const rewritten = file?.path !== this.file?.path || this.readSeam() !== this.seam;
      if (rewritten || (this.damage && !this.isStillBroken())) this.restart(file);
      if (!file || this.damage) return true;
      // Its header is read first if it can be, so that even a newer format is filed under its project.
      const finished = this.readOn(file, deadline);
      requireKnownFormat(file.version);
      if (finished && !this.fold.header) throw new Error('it has no whole session header');
      return finished;
    } catch (error) {
      this.damage = unreadable(file?.path ?? this.folder, error);
      // What the system refused may be allowed next time, with no change to the file.
      if (errorCode(error) !== undefined) {
        this.stamp = '';
        this.whenBroken = null;
      }
      return true;
    }
  }

  private readOn(file: LogFile, deadline: number): boolean {
    let finished = true;
    for (const { lines, end } of batchesOf(file, this.offset)) {
      if (this.offset === 0 && file.compressed && lines.length > 1)
        this.fold.objection = CROWDED_FIRST_FRAME;
      this.offset = end;
      try {
        for (const line of lines) this.take(line, file);
      } catch (error) {
        this.seam = this.readSeam();
        this.whenBroken = statOf(file.path);
        throw error;
      }
      if (this.sinceCheckpoint >= MESSAGES_PER_CHECKPOINT) {
        this.checkpoints.push(end);
        this.sinceCheckpoint = 0;
      }
      finished = performance.now() < deadline;
      if (!finished) break;
    }
    this.seam = this.readSeam();
    return finished;
  }

  private take(line: string, file: LogFile): void {
    let event;
    try {
      event = parseEvent(line);
    } catch (error) {
      requireKnownFormat(file.version);
      throw new Error(
        `at the line where seq ${this.fold.nextSeq} was due, ${errorMessage(error)}`,
        { cause: error },
      );
    }
    this.fold.take(event);
    requireKnownFormat(file.version);
    if (event.surface) this.sinceCheckpoint++;
  }

  /** No append mends a bad event, and the two writers that cause one go on appending. */
  private isStillBroken(): boolean {
    const before = this.whenBroken;
    const now = before && this.file && statOf(this.file.path);
    this.whenBroken = now;
    if (!before || !now) return false;
    return now.size > before.size || stampOf(now) === stampOf(before);
  }

  private readSeam(): string {
    const length = Math.min(this.offset, SEAM_BYTES);
    if (!this.file || length === 0) return '';
    const seam = withFile(
      this.file.path,
      (fd, { ino }) => `${ino}:${readRange(fd, this.offset - length, length).toString('hex')}`,
    );
    return seam ?? 'gone';
  }

  private restart(file: LogFile | null): void {
    this.file = file;
    this.fold = new SessionFold();
    this.damage = this.whenBroken = null;
    this.checkpoints = [0];
    this.offset = this.sinceCheckpoint = 0;
    this.seam = '';
  }
}
