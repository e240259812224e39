import { RECORD_LIMIT, decode, readRange, tooLarge, withFile } from '../../system/read';
import { decodeFrame, firstFrame } from '../../system/zstd';
import type { LogFile } from '../dsh/layout';

const READ_BYTES = 256 * 1024;
/** A page of the transcript cannot be smaller than a piece. */
const PLAIN_PIECE_BYTES = 16 * 1024;
const NEWLINE = 0x0a;
const NOTHING = Buffer.alloc(0);

/**
 * Reads a log a little at a time, whatever the size of its frames and lines. It can be put aside
 * after any batch, and taken up again once the log has grown.
 */
export class BatchReader {
  /** Its first frame is not exactly one line. */
  misframed = false;
  /** What is left of the piece that ends at `offset`. */
  private rest: Uint8Array = NOTHING;
  /** Its first `openLength` bytes are the start of a line whose end is yet to come. */
  private open = NOTHING;
  private openLength = 0;

  /** `offset` is how far into the file it has got. */
  constructor(
    private readonly file: LogFile,
    public offset = 0,
  ) {}

  /** Whether another reader could start at `offset`. */
  get isBetweenLines(): boolean {
    return this.rest.length === 0 && this.openLength === 0;
  }

  /** The lines that each step completes, which may be none. A torn tail is left for a later read. */
  *batches(): Generator<string[]> {
    while (this.rest.length > 0) yield this.step();
    for (const { bytes, end } of piecesOf(this.file, this.offset)) {
      if (this.offset === 0 && this.file.compressed)
        this.misframed = bytes.length === 0 || bytes.indexOf(NEWLINE) !== bytes.length - 1;
      this.rest = bytes;
      this.offset = end;
      do yield this.step();
      while (this.rest.length > 0);
    }
  }

  private step(): string[] {
    const bytes = this.rest.subarray(0, READ_BYTES);
    this.rest = this.rest.length > READ_BYTES ? this.rest.subarray(READ_BYTES) : NOTHING;
    const cut = bytes.lastIndexOf(NEWLINE) + 1;
    const lines = cut > 0 ? this.close(bytes.subarray(0, cut)) : [];
    this.extend(bytes.subarray(cut));
    return lines;
  }

  /** The open line with `ending`, and the other lines in that. */
  private close(ending: Uint8Array): string[] {
    if (this.openLength > 0) this.extend(ending);
    const text = decode(this.openLength > 0 ? this.open.subarray(0, this.openLength) : ending);
    this.open = NOTHING;
    this.openLength = 0;
    return text.split('\n').filter((line) => line.trim() !== '');
  }

  /** The room doubles, so that a line that comes in many pieces is copied in linear time. */
  private extend(bytes: Uint8Array): void {
    const length = this.openLength + bytes.length;
    if (length > RECORD_LIMIT) throw tooLarge(RECORD_LIMIT, 'one record');
    if (length > this.open.length) {
      const larger = Buffer.allocUnsafe(Math.min(2 * length, RECORD_LIMIT));
      this.open.copy(larger, 0, 0, this.openLength);
      this.open = larger;
    }
    this.open.set(bytes, this.openLength);
    this.openLength = length;
  }
}

/** Each whole frame from `start` on, decoded, or each stretch of a plain log, with the offset after it. */
function* piecesOf(
  { path, compressed }: LogFile,
  start: number,
): Generator<{ bytes: Uint8Array; end: number }> {
  let offset = start;
  let unread: Buffer = NOTHING;
  for (;;) {
    const frame = compressed ? firstFrame(unread) : null;
    const length = compressed ? frame?.bytes.length : plainLength(unread);
    if (length) {
      offset += length;
      yield { bytes: frame ? decodeFrame(frame) : unread.subarray(0, length), end: offset };
      unread = unread.subarray(length);
      continue;
    }
    if (unread.length > RECORD_LIMIT) throw tooLarge(RECORD_LIMIT, 'one record');
    const from = offset + unread.length;
    const wanted = Math.max(READ_BYTES, unread.length);
    const more = withFile(path, (fd, { size }) =>
      readRange(fd, from, Math.max(0, Math.min(wanted, size - from))),
    );
    if (!more?.length) return;
    unread = Buffer.concat([unread, more]);
  }
}

/** Whole lines up to the size of a piece, or that much of a longer line. Zero if there is neither. */
function plainLength(bytes: Buffer): number {
  const lines = bytes.lastIndexOf(NEWLINE, PLAIN_PIECE_BYTES) + 1;
  return lines === 0 && bytes.length > PLAIN_PIECE_BYTES ? PLAIN_PIECE_BYTES : lines;
}
