import * as zlib from 'node:zlib';
import { Decompress } from 'fzstd';
import { errorCode } from './errors';
import { RECORD_LIMIT } from './files';

const MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a50;
/** The decoder allocates whatever window a frame asks for, before it reads any of it. */
const WINDOW_LIMIT = 2 * RECORD_LIMIT;

function tooBig(): Error {
  return new Error(`a zstd frame expands past the limit of ${RECORD_LIMIT / 1024 / 1024} MB`);
}

/**
 * The length of the frame that `bytes` begins with, or null if it is not all there.
 * Frames must be split by their structure: decoders stop after one, and the magic can occur in data.
 */
export function frameLength(bytes: Buffer): number | null {
  if (bytes.length < 8) return null;
  const magic = bytes.readUInt32LE(0);
  let end: number;
  if (magic >>> 4 === SKIPPABLE_MAGIC >>> 4) {
    end = 8 + bytes.readUInt32LE(4);
  } else {
    if (magic !== MAGIC) throw new Error('it holds bytes that are not a zstd frame');
    const descriptor = bytes.readUInt8(4);
    const singleSegment = (descriptor & 32) !== 0;
    const sizeAt = 5 + (singleSegment ? 0 : 1) + ([0, 1, 2, 4][descriptor & 3] ?? 0);
    const sizeBytes = [singleSegment ? 1 : 0, 2, 4, 8][descriptor >> 6] ?? 0;
    end = sizeAt + sizeBytes;
    if (end > bytes.length) return null;
    const declared = bytes.subarray(sizeAt, end).reduceRight((size, byte) => size * 256 + byte, 0);
    const window = singleSegment ? declared : 2 ** (10 + (bytes.readUInt8(5) >> 3));
    if (declared > RECORD_LIMIT || window > WINDOW_LIMIT) throw tooBig();
    for (let last = false; !last;) {
      if (end + 3 > bytes.length) return null;
      const block = bytes.readUIntLE(end, 3);
      const repeatsOneByte = ((block >> 1) & 3) === 1;
      end += 3 + (repeatsOneByte ? 1 : block >> 3);
      last = (block & 1) === 1;
    }
    if (descriptor & 4) end += 4;
  }
  return end <= bytes.length ? end : null;
}

function decodeInJavaScript(frame: Uint8Array): Buffer {
  const chunks: Uint8Array[] = [];
  let size = 0;
  new Decompress((chunk) => {
    if ((size += chunk.length) > RECORD_LIMIT) throw tooBig();
    chunks.push(chunk);
  }).push(frame, true);
  return Buffer.concat(chunks);
}

/** Node has had zstd since 22.15. */
const { zstdDecompressSync } = zlib as {
  zstdDecompressSync?: (frame: Uint8Array, options: object) => Buffer;
};

export function decodeFrame(frame: Buffer): Buffer {
  if (frame.readUInt32LE(0) !== MAGIC) return Buffer.alloc(0);
  if (!zstdDecompressSync) return decodeInJavaScript(frame);
  try {
    return zstdDecompressSync(frame, { maxOutputLength: RECORD_LIMIT });
  } catch (error) {
    throw errorCode(error) === 'ERR_BUFFER_TOO_LARGE' ? tooBig() : error;
  }
}
