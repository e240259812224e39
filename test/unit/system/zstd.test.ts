import { beforeAll, expect, test } from 'vitest';
import { decodeFrame, decodeStream, firstFrame, loadZstd } from '../../../src/system/zstd';
import { rawFrame } from '../../support/frames';

const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const textOf = (bytes: Buffer) => Buffer.from(decodeFrame(firstFrame(bytes)!)).toString();

/** "plum " 40 times, from the reference compressor: one compressed block, and a checksum. */
const PLUMS = '28b52ffd24c865000028706c756d2001004050450b4d8a8a68';

beforeAll(loadZstd);

test('a frame is decoded once it is all there, and no further than its end', () => {
  const frame = hex(PLUMS);
  for (let length = 0; length < frame.length; length++)
    expect(firstFrame(frame.subarray(0, length))).toBeNull();
  expect(textOf(Buffer.concat([frame, frame]))).toBe('plum '.repeat(40));
});

test('an empty frame and a skippable one hold nothing', () => {
  expect([rawFrame(Buffer.alloc(0)), hex('502a4d18 02000000 ffff')].map(textOf)).toEqual(['', '']);
});

test('a frame that declares too great a size or window is refused by its header', () => {
  expect(() => firstFrame(hex('28b52ffd 00 a0 010000'))).toThrow('limit of 64 MB');
  expect(() => firstFrame(hex('28b52ffd a0 01000004 010000'))).toThrow('limit of 64 MB');
});

test('a frame that hides its size is stopped at the limit, and the next still decodes', () => {
  // Each block is compressed, with 131,072 repeated literals and no sequences.
  const block = (last: boolean) => `${last ? '2d' : '2c'}0000 0d0020 61 00`;
  const frameOf = (blocks: number) =>
    hex(`28b52ffd 0038 ${block(false).repeat(blocks - 1)}${block(true)}`);
  expect(() => textOf(frameOf(513))).toThrow('limit of 64 MB');
  expect(textOf(frameOf(512))).toHaveLength(64 * 2 ** 20);
});

test('a changed byte is caught by the checksum', () => {
  expect(() => textOf(hex(PLUMS.replace('706c756d', '706c756e')))).toThrow('frame is corrupt');
});

test('a stream is decoded however it is cut up', () => {
  const bytes = [...hex(PLUMS + PLUMS)].map((byte) => Uint8Array.of(byte));
  expect(Buffer.concat([...decodeStream(bytes)]).toString()).toBe('plum '.repeat(80));
});

test('a stream that is corrupt or cut short says so', () => {
  const corrupt = hex(PLUMS.replace('706c756d', '706c756e'));
  expect(() => [...decodeStream([corrupt])]).toThrow('frame is corrupt');
  expect(() => [...decodeStream([hex(PLUMS).subarray(0, -1)])]).toThrow('frame is cut short');
});

test("a stream that is left early frees the decoder's memory", () => {
  // Its window is 128 MB, so forty that were kept would pass all that WebAssembly can address.
  const start = hex('28b52ffd 00 88 0a0000 61');
  for (let round = 0; round < 40; round++) {
    const [first] = decodeStream([start, start]);
    expect(Buffer.from(first).toString()).toBe('a');
  }
});
