/** Reads the model calls in line logs, and parses no line that cannot hold one. */

import type { AgentCalls, ModelCall } from '../../core/model/spend';
import { cannotCount } from '../../core/wording/spend';
import { errorMessage } from '../../system/errors';
import { statOf } from '../../system/files';
import type { JsonObject } from '../../system/json';
import { pacer } from '../../system/pace';
import { decode } from '../../system/read';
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

const NEWLINE = 0x0a;

/** Collects the model calls of one log. */
export interface CallFold {
  readonly calls: ModelCall[];
  take(row: JsonObject): void;
}

export interface CallFormat<C extends CallFold> {
  /** A line is parsed only if its first 200 bytes match this pattern, or if it holds one of these words. */
  wanted: RegExp | string[];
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
  private readonly pace = pacer();

  /** With `follows`, a round reads only what the logs of the last round have gained. */
  constructor(
    private readonly format: CallFormat<C>,
    private readonly follows: boolean,
  ) {}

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
      if (!compressed && reading.offset >= size) break;
    }
    return true;
  }

  private takePiece(fold: C, piece: DecodedPiece): void {
    const { wanted } = this.format;
    if (Array.isArray(wanted)) for (const line of linesWith(piece.bytes, wanted)) take(fold, line);
    else for (const line of linesIn(piece)) if (wanted.test(line.opening)) take(fold, line.text);
  }

  private async readFrames(file: LogFile, reading: Reading<C>): Promise<boolean> {
    const { wanted } = this.format;
    const isWanted = (line: string): boolean =>
      Array.isArray(wanted)
        ? wanted.some((word) => line.includes(word))
        : wanted.test(line.slice(0, OPENING_BYTES));
    const reader = new LineReader(file, reading.offset);
    for (const lines of reader.batches()) {
      for (const line of lines.filter(isWanted)) take(reading.fold, line);
      await this.pace();
    }
    reading.offset = reader.offset;
    return reader.isBetweenLines;
  }
}

/** Searches whole lines all at once, which is much quicker than one by one. */
function linesWith(bytes: Buffer, words: readonly string[]): string[] {
  const ends = new Map<number, number>();
  for (const word of words)
    for (let at = bytes.indexOf(word); at !== -1;) {
      const end = bytes.indexOf(NEWLINE, at);
      ends.set(bytes.lastIndexOf(NEWLINE, at) + 1, end);
      at = bytes.indexOf(word, end);
    }
  return [...ends]
    .sort((a, b) => a[0] - b[0])
    .map(([start, end]) => decode(bytes.subarray(start, end)));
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
    // Many times quicker than `flatMap`.
    calls: ([] as ModelCall[]).concat(...logs.map(({ fold }) => fold.calls)),
    problems: logs.flatMap(({ problem }) => problem ?? []),
  };
}
