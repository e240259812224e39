import { RECORD_LIMIT, decode, readRange, tooLarge, withFile } from '../../system/files';
import { decodeFrame, firstFrame } from '../../system/zstd';
import type { LogFile } from './places';

const READ_BYTES = 256 * 1024;
/** A page of the transcript cannot be smaller than a batch. */
const PLAIN_BATCH_BYTES = 16 * 1024;
const NEWLINE = 0x0a;

/** Whole lines, and the offset in the file at which the next batch starts. */
export interface Batch {
  lines: string[];
  end: number;
}

/** A log from `start` on, a frame at a time. A torn tail is left for a later read. */
export function* batchesOf({ path, compressed }: LogFile, start: number): Generator<Batch> {
  let offset = start;
  let unread: Buffer = Buffer.alloc(0);
  let openLine: Uint8Array | null = null;
  for (;;) {
    const frame = compressed ? firstFrame(unread) : null;
    const length = compressed ? frame?.bytes.length : linesLength(unread);
    if (!length) {
      if (unread.length > RECORD_LIMIT) throw tooLarge(RECORD_LIMIT, 'one record');
      const from = offset + unread.length;
      const wanted = Math.max(READ_BYTES, unread.length);
      const more = withFile(path, (fd, { size }) =>
        readRange(fd, from, Math.max(0, Math.min(wanted, size - from))),
      );
      if (!more?.length) return;
      unread = Buffer.concat([unread, more]);
      continue;
    }
    const decoded = frame ? decodeFrame(frame) : unread.subarray(0, length);
    const text: Uint8Array = openLine ? Buffer.concat([openLine, decoded]) : decoded;
    if (text.length > RECORD_LIMIT) throw tooLarge(RECORD_LIMIT, 'one record');
    unread = unread.subarray(length);
    offset += length;
    openLine = text.length === 0 || text.at(-1) === NEWLINE ? null : text;
    if (!openLine) {
      yield {
        lines: decode(text)
          .split('\n')
          .filter((line) => line.trim() !== ''),
        end: offset,
      };
    }
  }
}

/** Whole lines up to the batch size, or one longer line. Zero if no line is whole yet. */
function linesLength(bytes: Buffer): number {
  return bytes.lastIndexOf(NEWLINE, PLAIN_BATCH_BYTES) + 1 || bytes.indexOf(NEWLINE) + 1;
}
