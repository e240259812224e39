/** Keeps the fold of one log file up to date. */

import type { Stats } from 'node:fs';
import type { Quote } from '../../core/model/vocabulary';
import { errorCode, errorMessage } from '../../system/errors';
import { changeToken, statOf } from '../../system/files';
import type { JsonObject } from '../../system/json';
import type { Log } from '../../system/log';
import { readRange, withFile } from '../../system/read';
import { DecoderUnavailable } from '../../system/zstd';
import { decodeEnds, endsOf, foldEnds, type LogEnds } from './ends';
import { ENTRIES_PER_PAGE } from './entries';
import { restoreInto, type FoldCache } from './fold-cache';
import type { Fold, Format, LogFile } from './format';
import { FileShrank, LineReader, OPENING_BYTES, parseRow } from './lines';
import { unreadable } from './quote';

const FINGERPRINT_BYTES = 64;
/** A log is cached if it is at least this large, and its newest row at least this old. */
const CACHED_BYTES = 16 * 1024;
const CACHED_AGE_MS = 24 * 60 * 60_000;

/** Where a page of the transcript begins: at line number `line`, which is `skip` lines past `offset`. */
export interface PageStart {
  offset: number;
  skip: number;
  line: number;
}

/** How far a log has been read. It is plain data, so that it can be cached. */
class Progress {
  /** Unused for a log that is read tail first, whose pages are found from its end. */
  pageStarts: PageStart[] = [{ offset: 0, skip: 0, line: 0 }];
  /** The next line, as a page would start at it. */
  next: PageStart = { offset: 0, skip: 0, line: 0 };
  messagesOnPage = 0;
  /** The inode and the last bytes that were read. If they differ, the file was rewritten. */
  fingerprint = '';
  rows = 0;
  skippedLines = 0;
}

interface CachedState {
  fold: object;
  progress: Progress;
  firstFrameIsOneLine: boolean;
}

/** Reads what was added to a log since the last call, and starts again if the log was rewritten. */
export class LogReader<F extends Fold> {
  /** Why the log cannot be read. */
  problem: Quote | null = null;
  /** The problem is the system's, such as a permission, and may end with no change to the file. */
  mayRecover = false;
  progress = new Progress();
  private madeFold: F | undefined;
  private lines: LineReader;
  /** A compressed log's decoding, while it is paused, and the file's size when that began. */
  private decoding: { size: number; steps: Generator<void, LogEnds> } | null = null;
  /** The file as it was when it last had a bad row. */
  private whenCorrupt: Stats | null = null;
  /** The file's change token from before it was first read, until it has been read to the end. */
  private firstToken: string | null | undefined;
  private readonly warned = new Set<string>();

  constructor(
    readonly file: LogFile,
    private readonly format: Format<F>,
    private readonly log: Log,
    private readonly cache?: FoldCache,
  ) {
    this.lines = new LineReader(file);
  }

  /** It is made at first use, since a search or a report lists many logs that it never reads. */
  get fold(): F {
    return (this.madeFold ??= this.format.createFold(this.file));
  }

  /** The session's id, if the log has given it. */
  get id(): string | null {
    return this.madeFold?.id ?? null;
  }

  /** Returns false if it stopped at `deadline`, a `performance.now()`, with more to read. */
  read(deadline: number): boolean {
    if (this.firstToken === undefined && this.restoreFromCache()) return true;
    try {
      const rewritten = this.readFingerprint() !== this.progress.fingerprint;
      if (rewritten) this.log.debug(`${this.file.path} was rewritten, and is read afresh.`);
      if (rewritten || (this.problem && !this.isStillCorrupt())) this.restart();
      if (this.problem) return true;
      const { tailFirst } = this.format;
      if (tailFirst && this.file.compressed) {
        if (!this.readCompressedEnds(deadline)) return false;
      } else if (tailFirst && this.lines.offset === 0) this.readEnds();
      else if (!this.readForwards(deadline)) return false;
      if (this.progress.rows === 0 && this.progress.skippedLines > 0)
        throw new Error('none of its lines is a JSON object in UTF-8');
      this.fold.reachedEnd?.(this.lines);
      this.addToCache();
      return true;
    } catch (error) {
      this.decoding = null;
      if (error instanceof DecoderUnavailable) throw error;
      if (error instanceof FileShrank) {
        this.restart();
        return false;
      }
      this.problem = unreadable(this.file.path, error);
      this.mayRecover = errorCode(error) !== undefined;
      if (this.mayRecover) this.whenCorrupt = null;
      this.warnOnce(`${this.file.path} cannot be read: ${errorMessage(error)}.`);
      return true;
    }
  }

  private restoreFromCache(): boolean {
    const { file } = this;
    // Reading the ends of a plain log costs no more than the cache does.
    const cache = this.format.tailFirst && !file.compressed ? undefined : this.cache;
    const token = (this.firstToken = cache ? changeToken(statOf(file.path)) : null);
    const state =
      token === null ? undefined : (cache?.get(file.path, token) as CachedState | undefined);
    if (!state) return false;
    restoreInto(this.fold, state.fold);
    this.progress = state.progress;
    this.lines = new LineReader(file, state.progress.next.offset);
    this.lines.firstFrameIsOneLine = state.firstFrameIsOneLine;
    this.firstToken = null;
    return true;
  }

  private addToCache(): void {
    const { firstToken, fold, progress, lines } = this;
    this.firstToken = null;
    const isWorthIt = lines.offset >= CACHED_BYTES && Date.now() - fold.changedAt > CACHED_AGE_MS;
    if (!firstToken || !isWorthIt || !lines.isBetweenLines) return;
    const state: CachedState = { fold, progress, firstFrameIsOneLine: lines.firstFrameIsOneLine };
    this.cache?.set(this.file.path, firstToken, state);
  }

  /** Folds the first rows and the newest turn, and leaves the reader after the last whole line. */
  private readEnds(): void {
    this.skipTo(foldEnds(endsOf(this.file), this.format, this.fold, (line) => this.parse(line)));
  }

  /** Like `readEnds`, for a log that must be decoded to reach its end. It starts again if the log grows. */
  private readCompressedEnds(deadline: number): boolean {
    const size = statOf(this.file.path)?.size ?? 0;
    if (size === this.lines.offset) return true;
    if (this.lines.offset > 0) this.restart();
    const decoding = (this.decoding ??= { size, steps: decodeEnds(this.file.path) });
    let step = decoding.steps.next();
    for (; !step.done; step = decoding.steps.next()) if (performance.now() > deadline) return false;
    this.decoding = null;
    foldEnds(step.value, this.format, this.fold, (line) => this.parse(line));
    this.skipTo(decoding.size);
    return true;
  }

  private skipTo(offset: number): void {
    this.lines = new LineReader(this.file, offset);
    this.progress.next.offset = offset;
    this.progress.fingerprint = this.readFingerprint();
  }

  private readForwards(deadline: number): boolean {
    const { lines } = this;
    const { next } = this.progress;
    let finished = true;
    for (const batch of lines.batches()) {
      try {
        for (const line of batch) this.take(line);
      } catch (error) {
        this.progress.fingerprint = this.readFingerprint();
        this.whenCorrupt = statOf(this.file.path);
        throw error;
      }
      if (lines.isBetweenLines) [next.offset, next.skip] = [lines.offset, 0];
      finished = performance.now() < deadline;
      if (!finished) break;
    }
    this.progress.fingerprint = this.readFingerprint();
    return finished;
  }

  private take(line: string): void {
    const { progress } = this;
    if (progress.messagesOnPage >= ENTRIES_PER_PAGE) {
      progress.pageStarts.push({ ...progress.next });
      progress.messagesOnPage = 0;
    }
    progress.next.line++;
    progress.next.skip++;
    if (this.format.boilerplate?.test(line.slice(0, OPENING_BYTES))) return;
    const row = this.parse(line);
    if (!row) return;
    this.fold.take(row);
    if (this.format.isMessage(row)) progress.messagesOnPage++;
  }

  /** Returns null for a line that is skipped, and throws for one that is fatal. */
  private parse(line: string): JsonObject | null {
    const row = parseRow(line);
    if (typeof row !== 'string') {
      this.progress.rows++;
      return row;
    }
    if (line.trim() === '') return null;
    const { badLines } = this.format;
    if (badLines !== 'skip') throw new Error(badLines.fatal(this.fold, row));
    this.progress.skippedLines++;
    this.warnOnce(`Skipped a line of ${this.file.path}: ${row}.`);
    return null;
  }

  /** Whether the file is unchanged or has only grown, which cannot mend a bad row. */
  private isStillCorrupt(): boolean {
    const before = this.whenCorrupt;
    const now = before && statOf(this.file.path);
    this.whenCorrupt = now;
    if (!before || !now) return false;
    return now.size > before.size || changeToken(now) === changeToken(before);
  }

  private readFingerprint(): string {
    const { offset } = this.lines;
    const length = Math.min(offset, FINGERPRINT_BYTES);
    if (length === 0) return '';
    const fingerprint = withFile(
      this.file.path,
      (fd, { ino }) => `${ino}:${readRange(fd, offset - length, length).toString('latin1')}`,
    );
    return fingerprint ?? 'gone';
  }

  private restart(): void {
    this.madeFold = undefined;
    this.lines = new LineReader(this.file);
    this.problem = this.whenCorrupt = this.decoding = null;
    this.mayRecover = false;
    this.progress = new Progress();
  }

  private warnOnce(line: string): void {
    if (!this.warned.has(line)) this.log.warn(line);
    this.warned.add(line);
  }
}
