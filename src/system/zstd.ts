import { ZSTDDecoder } from 'zstddec';
import { RECORD_LIMIT } from './files';

const MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a50;
const BLOCK_LIMIT = 128 * 1024;
const [REPEATED_BYTE, COMPRESSED] = [1, 2];
const TOO_BIG = `expands past the limit of ${RECORD_LIMIT / 1024 / 1024} MB`;

/** The reference decoder in WebAssembly: Node 20 has none, and one in JavaScript is too slow. */
const decoder = new ZSTDDecoder();

/** Must have finished before a frame is decoded. */
export function loadZstd(): Promise<void> {
  return decoder.init();
}

export interface Frame {
  bytes: Buffer;
  /** The most that it can expand to. */
  capacity: number;
}

/**
 * The frame that `bytes` begins with, or null if it is not all there.
 * Frames must be split by their structure, since the magic can occur in data.
 */
export function firstFrame(bytes: Buffer): Frame | null {
  if (bytes.length < 8) return null;
  const upTo = (end: number, capacity: number): Frame | null =>
    end <= bytes.length ? { bytes: bytes.subarray(0, end), capacity } : null;
  const magic = bytes.readUInt32LE(0);
  if (magic >>> 4 === SKIPPABLE_MAGIC >>> 4) return upTo(8 + bytes.readUInt32LE(4), 0);
  if (magic !== MAGIC) throw new Error('it holds bytes that are not a zstd frame');

  const descriptor = bytes.readUInt8(4);
  const singleSegment = (descriptor & 32) !== 0;
  const checksumBytes = descriptor & 4;
  const sizeAt = 5 + (singleSegment ? 0 : 1) + ([0, 1, 2, 4][descriptor & 3] ?? 0);
  let end = sizeAt + ([singleSegment ? 1 : 0, 2, 4, 8][descriptor >> 6] ?? 0);
  if (end > bytes.length) return null;
  const declared = bytes.subarray(sizeAt, end).reduceRight((size, byte) => size * 256 + byte, 0);
  let [certain, possible] = [0, 0];
  for (let last = false; !last;) {
    if (end + 3 > bytes.length) return null;
    const block = bytes.readUIntLE(end, 3);
    const [kind, size] = [(block >> 1) & 3, block >> 3];
    if (kind === COMPRESSED) possible += BLOCK_LIMIT;
    else certain += size;
    if (Math.max(declared, certain) > RECORD_LIMIT) throw new Error(`a zstd frame ${TOO_BIG}`);
    end += 3 + (kind === REPEATED_BYTE ? 1 : size);
    last = (block & 1) === 1;
  }
  return upTo(end + checksumBytes, certain + possible);
}

export function decodeFrame({ bytes, capacity }: Frame): Uint8Array {
  if (capacity === 0) return new Uint8Array();
  const decoded = decoder.decode(bytes, Math.min(capacity, RECORD_LIMIT));
  // The decoder reports every failure, a wrong checksum included, as no output.
  if (decoded.length > 0) return decoded;
  throw new Error(`a zstd frame is corrupt${capacity > RECORD_LIMIT ? `, or ${TOO_BIG}` : ''}`);
}
