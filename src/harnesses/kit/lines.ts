/** Reads the lines of a log, forwards or backwards, in bounded memory. */

import { readSync } from 'node:fs';
import { errorMessage } from '../../system/errors';
import { isObject, parseJson, type JsonObject } from '../../system/json';
import { RECORD_LIMIT, decode, readRange, tooLarge, withFile } from '../../system/read';
import { decodeFrame, decodeStream, firstFrame } from '../../system/zstd';
import type { LogFile } from './format';

const READ_BYTES = 256 * 1024;
/** A plain log is read in pieces of about this size, which is also the first read from its end. */
const PIECE_BYTES = 16 * 1024;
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

/** A whole line of a log, with the offsets of its first byte and of the next line's. */
export interface Line {
  text: string;
  start: number;
  end: number;
}

/** Lent to one reader at a time. A new buffer for each of thousands of logs keeps the collector busy. */
let spareBuffer: Buffer | null = null;

/** Yields the whole lines of a plain log from its first on, blank ones included. */
export function* linesFromStart(path: string): Generator<Line> {
  const borrowed = spareBuffer ?? Buffer.allocUnsafe(4 * PIECE_BYTES);
  spareBuffer = null;
  try {
    for (let start = 0, buffer = borrowed; ;) {
      const length = withFile(path, (fd) => readSync(fd, buffer, 0, buffer.length, start)) ?? 0;
      const whole = buffer.subarray(0, length).lastIndexOf(NEWLINE) + 1;
      yield* linesIn({ bytes: buffer.subarray(0, whole), start });
      start += whole;
      if (whole > 0) continue;
      if (length < buffer.length) return;
      requireWithinLimit(length);
      buffer = Buffer.allocUnsafe(Math.min(2 * length, RECORD_LIMIT + 1));
    }
  } finally {
    spareBuffer = borrowed;
  }
}

/** Yields the whole lines between two offsets of a plain log, newest first. A line begins at `floor`. */
export function* linesBefore(path: string, ceiling: number, floor = 0): Generator<Line> {
  let position = ceiling;
  let wanted = PIECE_BYTES;
  /** The end of the line that is being gathered. It is null within a torn tail. */
  let end: number | null = null;
  let parts: Buffer[] = [];
  const lineFrom = (start: number, lineEnd: number, head: Buffer): Line => ({
    text: decode(parts.length === 0 ? head : Buffer.concat([head, ...parts])),
    start,
    end: lineEnd,
  });
  while (position > floor) {
    requireWithinLimit((end ?? ceiling) - position);
    const length = Math.min(wanted, position - floor);
    let bytes = readBytes(path, (position -= length), length);
    if (bytes.length < length) throw new FileShrank();
    wanted = Math.min(2 * wanted, READ_BYTES);
    for (let at = bytes.lastIndexOf(NEWLINE); at !== -1; at = bytes.lastIndexOf(NEWLINE)) {
      if (end !== null) yield lineFrom(position + at + 1, end, bytes.subarray(at + 1));
      end = position + at + 1;
      parts = [];
      bytes = bytes.subarray(0, at);
    }
    if (end !== null) parts.unshift(bytes);
  }
  if (end !== null) yield lineFrom(floor, end, EMPTY);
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
    yield { text: decode(bytes.subarray(from, to)), start: start + from, end: start + to };
  }
}

export function* linesBackwardsIn({ bytes, start }: DecodedPiece): Generator<Line> {
  for (let to = bytes.length, from; to > 0; to = from) {
    from = bytes.subarray(0, to - 1).lastIndexOf(NEWLINE) + 1;
    yield { text: decode(bytes.subarray(from, to)), start: start + from, end: start + to };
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

function requireWithinLimit(length: number): void {
  if (length > RECORD_LIMIT) throw tooLarge(RECORD_LIMIT, 'one record');
}
