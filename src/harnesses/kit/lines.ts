/** Reads the lines of a log, forwards or backwards, in bounded memory. */

import { readSync } from 'node:fs';
import { errorMessage } from '../../system/errors';
import { isObject, parseJson, type JsonObject } from '../../system/json';
import { RECORD_LIMIT, decode, readRange, tooLarge, withFile } from '../../system/read';
import { decodeFrame, decodeStream, firstFrame } from '../../system/zstd';
import type { LogFile } from './format';

const READ_BYTES = 256 * 1024;
/** A plain log is read in pieces of about this size. */
const PIECE_BYTES = 16 * 1024;
export const OPENING_BYTES = 200;
const NEWLINE = 0x0a;
const EMPTY = Buffer.alloc(0);

/** Returns the object on a line, or else the reason why there is none. */
export function parseRow(line: string): JsonObject | string {
  try {
    const row = parseJson(line);
    return isObject(row) ? row : 'it is not an event';
  } catch (error) {
    return errorMessage(error);
  }
}

/**
 * Reads a log forwards a little at a time, whatever the size of its frames and lines. It can be
 * paused after any batch, and goes on from there once the log has grown.
 */
export class LineReader {
  /** False once a compressed log's first frame has turned out to hold more or less than one line. */
  firstFrameIsOneLine = true;
  /** What is left of the piece that ends at `offset`. */
  private rest: Uint8Array = EMPTY;
  /** Its first `partialLength` bytes are the start of a line whose end has not been read. */
  private partial = EMPTY;
  private partialLength = 0;

  /** `offset` is how far into the file it has read. */
  constructor(
    private readonly file: LogFile,
    public offset = 0,
  ) {}

  /** Whether another reader could start at `offset`. */
  get isBetweenLines(): boolean {
    return this.rest.length === 0 && this.partialLength === 0;
  }

  /** Yields the lines that each step completes, which may be none. A torn tail is left for a later call. */
  *batches(): Generator<string[]> {
    while (this.rest.length > 0) yield this.step();
    for (const { bytes, end } of piecesOf(this.file, this.offset)) {
      if (this.offset === 0 && this.file.compressed)
        this.firstFrameIsOneLine = bytes.length > 0 && bytes.indexOf(NEWLINE) === bytes.length - 1;
      this.rest = bytes;
      this.offset = end;
      do yield this.step();
      while (this.rest.length > 0);
    }
  }

  private step(): string[] {
    const bytes = this.rest.subarray(0, READ_BYTES);
    this.rest = this.rest.length > READ_BYTES ? this.rest.subarray(READ_BYTES) : EMPTY;
    const cut = bytes.lastIndexOf(NEWLINE) + 1;
    const lines = cut > 0 ? this.completeLines(bytes.subarray(0, cut)) : [];
    this.extendPartial(bytes.subarray(cut));
    return lines;
  }

  /** Returns the partial line joined to the start of `bytes`, and the other lines in `bytes`. */
  private completeLines(bytes: Uint8Array): string[] {
    if (this.partialLength > 0) this.extendPartial(bytes);
    const whole = this.partialLength > 0 ? this.partial.subarray(0, this.partialLength) : bytes;
    this.partial = EMPTY;
    this.partialLength = 0;
    return decode(whole)
      .split('\n')
      .filter((line) => line.trim() !== '');
  }

  /** Doubles the buffer when it is full, so that a line in many pieces is copied in linear time. */
  private extendPartial(bytes: Uint8Array): void {
    const length = this.partialLength + bytes.length;
    requireWithinLimit(length);
    if (length > this.partial.length) {
      const larger = Buffer.allocUnsafe(Math.min(2 * length, RECORD_LIMIT));
      this.partial.copy(larger, 0, 0, this.partialLength);
      this.partial = larger;
    }
    this.partial.set(bytes, this.partialLength);
    this.partialLength = length;
  }
}

/** A whole line, decoded only when asked. That must be before the next line is taken, which may reuse its bytes. */
export class Line {
  /** `start` is the offset of its first byte in the log. It lies between `from` and `to` in `buffer`. */
  constructor(
    readonly start: number,
    private readonly buffer: Buffer,
    private readonly from: number,
    private readonly to: number,
  ) {}

  /** The offset of the next line. */
  get end(): number {
    return this.start + this.to - this.from;
  }

  get text(): string {
    return decode(this.buffer.subarray(this.from, this.to));
  }

  /** Searches it without decoding it. */
  includes(word: Buffer): boolean {
    return this.buffer.subarray(this.from, this.to).includes(word);
  }

  /** Its first bytes, as characters. That is enough to tell a row's type at little cost. */
  get opening(): string {
    return this.buffer.toString('latin1', this.from, Math.min(this.to, this.from + OPENING_BYTES));
  }
}

/** Lent to one reader at a time. A new buffer for each of thousands of logs keeps the collector busy. */
let spareBuffer: Buffer | null = null;

function borrowBuffer(): Buffer {
  const buffer = spareBuffer ?? Buffer.allocUnsafe(2 * READ_BYTES);
  spareBuffer = null;
  return buffer;
}

/** Yields the whole lines of a plain log from the one at `offset` on, blank ones included. */
export function* linesFromStart(path: string, offset = 0): Generator<Line> {
  for (const piece of piecesFrom(path, offset, 2 * PIECE_BYTES)) yield* linesIn(piece);
}

/** Yields the same lines in pieces, which reuse one buffer. */
export function* piecesFrom(
  path: string,
  offset: number,
  pieceBytes = 2 * READ_BYTES,
): Generator<DecodedPiece> {
  const borrowed = borrowBuffer();
  try {
    for (let start = offset, buffer = borrowed.subarray(0, pieceBytes); ;) {
      const length = readInto(buffer, path, start);
      const whole = buffer.subarray(0, length).lastIndexOf(NEWLINE) + 1;
      yield { bytes: buffer.subarray(0, whole), start };
      start += whole;
      if (whole > 0) continue;
      if (length < buffer.length) return;
      requireWithinLimit(length);
      buffer = pieceOf(borrowed, Math.min(2 * length, RECORD_LIMIT + 1));
    }
  } finally {
    spareBuffer = borrowed;
  }
}

/** Yields the whole lines between two offsets of a plain log, newest first. A line begins at `floor`. */
export function* linesBefore(path: string, ceiling: number, floor = 0): Generator<Line> {
  // Most callers want only the last few, so the pieces start small.
  const sizes = { first: 2 * PIECE_BYTES, later: READ_BYTES };
  for (const piece of piecesBefore(path, ceiling, floor, sizes)) yield* linesBackwardsIn(piece);
}

/** The same, several lines at a time. Each piece reuses the bytes of the last. */
export function* piecesBefore(
  path: string,
  ceiling: number,
  floor = 0,
  sizes = { first: 2 * READ_BYTES, later: 2 * READ_BYTES },
): Generator<DecodedPiece> {
  const borrowed = borrowBuffer();
  try {
    // Each piece ends where the oldest line so far began, and grows until it holds a line's start.
    let [end, wanted, isTorn] = [ceiling, sizes.first, true];
    while (end > floor) {
      const piece = pieceOf(borrowed, Math.min(wanted, end - floor));
      const start = end - piece.length;
      if (readInto(piece, path, start) < piece.length) throw new FileShrank();
      const to = isTorn ? piece.lastIndexOf(NEWLINE) + 1 : piece.length;
      const from = start === floor ? 0 : piece.indexOf(NEWLINE) + 1;
      yield { bytes: piece.subarray(from, to), start: start + from };
      if (start === floor) return;
      const hasMoved = to > 0 && from < piece.length;
      if (hasMoved) [end, isTorn] = [start + from, false];
      else requireWithinLimit(piece.length);
      wanted = Math.min(4 * wanted, hasMoved ? sizes.later : RECORD_LIMIT + 1);
    }
  } finally {
    spareBuffer = borrowed;
  }
}

function pieceOf(borrowed: Buffer, length: number): Buffer {
  return length > borrowed.length ? Buffer.allocUnsafe(length) : borrowed.subarray(0, length);
}

/** Some whole lines, and the offset of the first in the log once that is decoded. */
export interface DecodedPiece {
  bytes: Buffer;
  start: number;
}

/** Decodes a compressed log from its start, in bounded memory. A piece is empty within a long line. */
export function* decodedPieces(path: string): Generator<DecodedPiece> {
  let start = 0;
  let partial: Uint8Array[] = [];
  let partialLength = 0;
  for (const part of decodeStream(bytesOf(path))) {
    const cut = part.lastIndexOf(NEWLINE) + 1;
    const bytes = cut > 0 ? Buffer.concat([...partial, part.subarray(0, cut)]) : EMPTY;
    if (cut > 0) [partial, partialLength] = [[], 0];
    partial.push(part.subarray(cut));
    requireWithinLimit((partialLength += part.length - cut));
    yield { bytes, start };
    start += bytes.length;
  }
}

export function* linesIn({ bytes, start }: DecodedPiece): Generator<Line> {
  for (let from = 0, to; from < bytes.length; from = to) {
    to = bytes.indexOf(NEWLINE, from) + 1;
    yield new Line(start + from, bytes, from, to);
  }
}

export function* linesBackwardsIn({ bytes, start }: DecodedPiece): Generator<Line> {
  for (let to = bytes.length, from; to > 0; to = from) {
    from = to > 1 ? bytes.lastIndexOf(NEWLINE, to - 2) + 1 : 0;
    yield new Line(start + from, bytes, from, to);
  }
}

function* bytesOf(path: string): Generator<Buffer> {
  for (let offset = 0; ;) {
    const bytes = readBytes(path, offset, 4 * PIECE_BYTES);
    if (bytes.length === 0) return;
    offset += bytes.length;
    yield bytes;
  }
}

/** The file was cut short or removed while it was being read backwards. */
export class FileShrank extends Error {
  override message = 'it shrank while it was being read';
}

/** Yields each whole frame from `start` on, decoded, or each piece of a plain log, with the offset after it. */
function* piecesOf(
  { path, compressed }: LogFile,
  start: number,
): Generator<{ bytes: Uint8Array; end: number }> {
  let offset = start;
  let unread: Buffer = EMPTY;
  for (;;) {
    const frame = compressed ? firstFrame(unread) : null;
    const length = compressed ? frame?.bytes.length : plainPieceLength(unread);
    if (length) {
      offset += length;
      yield { bytes: frame ? decodeFrame(frame) : unread.subarray(0, length), end: offset };
      unread = unread.subarray(length);
      continue;
    }
    requireWithinLimit(unread.length);
    const more = readBytes(path, offset + unread.length, Math.max(READ_BYTES, unread.length));
    if (more.length === 0) return;
    unread = Buffer.concat([unread, more]);
  }
}

/** Returns the length of the whole lines that fit in a piece, or of a piece of a longer line, or else 0. */
function plainPieceLength(bytes: Buffer): number {
  const lines = bytes.lastIndexOf(NEWLINE, PIECE_BYTES) + 1;
  return lines === 0 && bytes.length > PIECE_BYTES ? PIECE_BYTES : lines;
}

/** Returns fewer bytes at the end of the file, and none if the file is missing. */
function readBytes(path: string, start: number, length: number): Buffer {
  const read = withFile(path, (fd, { size }) =>
    readRange(fd, start, Math.max(0, Math.min(length, size - start))),
  );
  return read ?? EMPTY;
}

/** Like `readBytes`, but fills `buffer`, and returns how many bytes it read. */
function readInto(buffer: Buffer, path: string, start: number): number {
  return withFile(path, (fd) => readSync(fd, buffer, 0, buffer.length, start)) ?? 0;
}

function requireWithinLimit(length: number): void {
  if (length > RECORD_LIMIT) throw tooLarge(RECORD_LIMIT, 'one record');
}
