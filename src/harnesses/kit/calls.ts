/** Reads the model calls in line logs, and parses no line that cannot hold one. */

import type { AgentCalls, ModelCall } from '../../core/model/spend';
import { cannotCount } from '../../core/wording/spend';
import { errorMessage } from '../../system/errors';
import { statOf } from '../../system/files';
import type { JsonObject } from '../../system/json';
import { pacer } from '../../system/pace';
import type { LogFile } from './format';
import {
  LineReader,
  OPENING_BYTES,
  decodedPieces,
  linesIn,
  parseRow,
  piecesFrom,
  type DecodedPiece,
} from './lines';

/** Collects the model calls of one log. */
export interface CallFold {
  readonly calls: ModelCall[];
  take(row: JsonObject): void;
}

export interface CallFormat<C extends CallFold> {
  /** A line is parsed if its first 200 bytes match this, or if it holds `word`. */
  opening: RegExp;
  word?: string;
  /** A compressed log is one frame of any size, and never grows. */
  isOneFrame?: true;
  createFold(path: string): C;
}

/** How far a log has been read. */
interface Reading<C> {
  fold: C;
  inode: number;
  offset: number;
}

export interface LogCalls<C> {
  fold: C;
  /** A sentence on why the log could not be read to its end. */
  problem: string | null;
}

export class CallReader<C extends CallFold> {
  private readings = new Map<string, Reading<C>>();
  private earlier = new Map<string, Reading<C>>();
  private readonly word: Buffer | null;
  private readonly pace = pacer();

  /** With `follows`, a round reads only what the logs of the last round have gained. */
  constructor(
    private readonly format: CallFormat<C>,
    private readonly follows: boolean,
  ) {
    this.word = format.word === undefined ? null : Buffer.from(format.word);
  }

  /** Begins a round, and forgets the logs that the last one did not read. */
  begin(): void {
    [this.earlier, this.readings] = [this.readings, new Map<string, Reading<C>>()];
  }

  /** Reads none of a log that was last written before `since`. */
  async read(file: LogFile, since: number): Promise<LogCalls<C>> {
    const { path } = file;
    const stats = statOf(path);
    const known = this.earlier.get(path);
    this.earlier.delete(path);
    const reading =
      known && known.inode === stats?.ino && known.offset <= stats.size
        ? known
        : { fold: this.format.createFold(path), inode: stats?.ino ?? 0, offset: 0 };
    const { fold } = reading;
    try {
      if (!stats) throw new Error('it is gone, or out of reach');
      if (stats.mtimeMs < since) return { fold, problem: null };
      const canGoOn = await this.readOn(file, reading, stats.size);
      if (canGoOn && this.follows) this.readings.set(path, reading);
      return { fold, problem: null };
    } catch (error) {
      return { fold, problem: cannotCount(path, errorMessage(error)) };
    }
  }

  /** Returns whether it ended between two lines, where a later round can go on. */
  private async readOn(file: LogFile, reading: Reading<C>, size: number): Promise<boolean> {
    if (reading.offset === size && size > 0) return true;
    if (file.compressed && !this.format.isOneFrame) return this.readFrames(file, reading);
    const { path, compressed } = file;
    for (const piece of compressed ? decodedPieces(path) : piecesFrom(path, reading.offset)) {
      this.takePiece(reading.fold, piece);
      reading.offset = compressed ? size : piece.start + piece.bytes.length;
      await this.pace();
    }
    return true;
  }

  private takePiece(fold: C, piece: DecodedPiece): void {
    const { word, format } = this;
    for (const line of linesIn(piece))
      if ((word && line.includes(word)) || format.opening.test(line.opening)) take(fold, line.text);
  }

  private async readFrames(file: LogFile, reading: Reading<C>): Promise<boolean> {
    const { word, opening } = this.format;
    const reader = new LineReader(file, reading.offset);
    for (const lines of reader.batches()) {
      for (const line of lines)
        if ((word && line.includes(word)) || opening.test(line.slice(0, OPENING_BYTES)))
          take(reading.fold, line);
      await this.pace();
    }
    reading.offset = reader.offset;
    return reader.isBetweenLines;
  }
}

/** A line that a kill tore is skipped. */
function take(fold: CallFold, line: string): void {
  const row = parseRow(line);
  if (typeof row !== 'string') fold.take(row);
}

/** Joins what an agent's logs hold. */
export function callsIn(id: string | null, logs: readonly LogCalls<CallFold>[]): AgentCalls {
  return {
    id,
    calls: logs.flatMap(({ fold }) => fold.calls),
    problems: logs.flatMap(({ problem }) => problem ?? []),
  };
}
