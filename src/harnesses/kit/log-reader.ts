import type { Stats } from 'node:fs';
import type { Quote } from '../../core/model/vocabulary';
import { errorCode, errorMessage } from '../../system/errors';
import { changeToken, statOf } from '../../system/files';
import { readRange, withFile } from '../../system/read';
import { unreadable } from './quote';
import { BatchReader } from './lines';
import { parseEvent } from '../dsh/events';
import { SessionFold, requireKnownFormat } from '../dsh/fold';
import type { LogFile } from '../dsh/layout';
import { MISFRAMED } from '../dsh/unloadable';

const SEAM_BYTES = 16;
/** A checkpoint is kept about this often, so that the end of a log can be shown without the rest. */
const MESSAGES_PER_CHECKPOINT = 50;

/** One log file, read on from the last whole frame. */
export class Log {
  fold = new SessionFold();
  problem: Quote | null = null;
  /** The problem is the system's refusal, which may end with no change to the file. */
  refused = false;
  /** Offsets of frames from which reading can begin. */
  checkpoints = [0];
  private reader: BatchReader;
  /** The last bytes that were read. If they differ, the file was rewritten and must be read afresh. */
  private seam = '';
  private sinceCheckpoint = 0;
  /** The file as it was when an event that has been read was last known to be bad. */
  private whenBroken: Stats | null = null;

  constructor(readonly file: LogFile) {
    this.reader = new BatchReader(file);
  }

  /** Returns false if it stopped at `deadline`, a `performance.now()`, with more to read. */
  read(deadline: number): boolean {
    try {
      if (this.readSeam() !== this.seam || (this.problem && !this.isStillBroken())) this.restart();
      if (this.problem) return true;
      // Its header is read first if it can be, so that even a newer format is filed under its project.
      const finished = this.readOn(deadline);
      requireKnownFormat(this.file.version);
      if (finished && !this.fold.header) throw new Error('it has no whole session header');
      return finished;
    } catch (error) {
      this.problem = unreadable(this.file.path, error);
      this.refused = errorCode(error) !== undefined;
      if (this.refused) this.whenBroken = null;
      return true;
    }
  }

  private readOn(deadline: number): boolean {
    const { reader } = this;
    let finished = true;
    for (const lines of reader.batches()) {
      try {
        for (const line of lines) this.take(line);
      } catch (error) {
        this.seam = this.readSeam();
        this.whenBroken = statOf(this.file.path);
        throw error;
      }
      if (this.sinceCheckpoint >= MESSAGES_PER_CHECKPOINT && reader.isBetweenLines) {
        this.checkpoints.push(reader.offset);
        this.sinceCheckpoint = 0;
      }
      finished = performance.now() < deadline;
      if (!finished) break;
    }
    if (reader.misframed) this.fold.whyUnloadable = MISFRAMED;
    this.seam = this.readSeam();
    return finished;
  }

  private take(line: string): void {
    const { version } = this.file;
    let event;
    try {
      event = parseEvent(line);
    } catch (error) {
      requireKnownFormat(version);
      throw new Error(
        `at the line where seq ${this.fold.nextSeq} was due, ${errorMessage(error)}`,
        { cause: error },
      );
    }
    this.fold.take(event);
    requireKnownFormat(version);
    if (event.surface) this.sinceCheckpoint++;
  }

  /** No append mends a bad event, and the two writers that cause one go on appending. */
  private isStillBroken(): boolean {
    const before = this.whenBroken;
    const now = before && statOf(this.file.path);
    this.whenBroken = now;
    if (!before || !now) return false;
    return now.size > before.size || changeToken(now) === changeToken(before);
  }

  private readSeam(): string {
    const { offset } = this.reader;
    const length = Math.min(offset, SEAM_BYTES);
    if (length === 0) return '';
    const seam = withFile(
      this.file.path,
      (fd, { ino }) => `${ino}:${readRange(fd, offset - length, length).toString('hex')}`,
    );
    return seam ?? 'gone';
  }

  private restart(): void {
    this.fold = new SessionFold();
    this.reader = new BatchReader(this.file);
    this.problem = this.whenBroken = null;
    this.refused = false;
    this.checkpoints = [0];
    this.sinceCheckpoint = 0;
    this.seam = '';
  }
}
