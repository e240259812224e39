/** Decodes zstd data, a frame at a time or as a stream. */

import { ZSTDDecoder } from 'zstddec/stream';
import { errorMessage } from './errors';
import { ifReadable } from './files';
import { RECORD_LIMIT } from './read';

const MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a50;
const BLOCK_LIMIT = 128 * 1024;
const [REPEATED_BYTE, COMPRESSED] = [1, 2];
/** A stream that gives this many empty parts for one piece of input has failed. */
const STALLED_PARTS = 1000;
const TOO_BIG = `expands past the limit of ${RECORD_LIMIT / 1024 / 1024} MB`;

/** The decoder could not load, so no compressed log can be read. The log is not at fault. */
export class DecoderUnavailable extends Error {}

let decoder: ZSTDDecoder;
let loading: Promise<void> | undefined;
let whyUnavailable: string | null = 'it has not been loaded';

/** Loads the reference decoder, which is WebAssembly. A failure is thrown on decoding, so plain logs still work. */
export function loadZstd(): Promise<void> {
  return (loading ??= (async () => {
    try {
      decoder = new ZSTDDecoder();
      await withoutFetch(() => decoder.init());
      whyUnavailable = null;
    } catch (error) {
      whyUnavailable = `it needs WebAssembly, which a limit on address space (ulimit -v) can rule out: ${errorMessage(error)}`;
    }
  })());
}

/** Runs `act` with `fetch` hidden. Given it, the decoder would load Node's whole HTTP client to read its own bytes. */
function withoutFetch<T>(act: () => T): T {
  const fetch = Object.getOwnPropertyDescriptor(globalThis, 'fetch');
  Reflect.deleteProperty(globalThis, 'fetch');
  try {
    return act();
  } finally {
    if (fetch) Object.defineProperty(globalThis, 'fetch', fetch);
  }
}

export interface Frame {
  bytes: Buffer;
  /** The most that it can expand to. */
  capacity: number;
}

/**
 * Returns the frame that `bytes` begins with, or null if it is not all there.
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
  if (!singleSegment && 2 ** (10 + (bytes.readUInt8(5) >> 3)) > 2 * RECORD_LIMIT)
    throw new Error(`a zstd frame ${TOO_BIG}`);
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
  requireDecoder();
  // The decoder returns nothing for a frame that is corrupt, or larger than the size given.
  const decoded = decoder.decode(bytes, Math.min(capacity, RECORD_LIMIT));
  if (decoded.length > 0) return decoded;
  throw new Error(`a zstd frame is corrupt${capacity > RECORD_LIMIT ? `, or ${TOO_BIG}` : ''}`);
}

/** Yields the decoded form of `input` in parts of up to 128 KB, whatever the size of its frames. */
export function* decodeStream(input: Iterable<Uint8Array>): Generator<Uint8Array> {
  requireDecoder();
  const state = { abandoned: false, emptyParts: 0 };
  function* feed(): Generator<Uint8Array> {
    for (const bytes of input) {
      state.emptyParts = 0;
      yield bytes;
      if (state.abandoned) return;
    }
  }
  const parts = decoder.decodeStreaming(feed());
  const next = (): Uint8Array | null => {
    const part = parts.next();
    if (part.done) return null;
    // The decoder does not report an error: it stops taking input, and yields nothing for ever.
    state.emptyParts = part.value.length > 0 ? 0 : state.emptyParts + 1;
    if (state.emptyParts > STALLED_PARTS) throw new Error('a zstd frame is corrupt');
    return part.value;
  };
  try {
    for (let part = next(); part; part = next()) yield part;
  } catch (error) {
    const isCutShort = errorMessage(error).startsWith('Incomplete stream');
    throw isCutShort ? new Error('a zstd frame is cut short') : error;
  } finally {
    // The decoder frees its memory only on reaching the end of its input.
    state.abandoned = true;
    ifReadable(() => {
      while (next());
    });
  }
}

function requireDecoder(): void {
  if (whyUnavailable !== null)
    throw new DecoderUnavailable(`the zstd decoder cannot run, since ${whyUnavailable}`);
}
