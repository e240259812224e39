import { join } from 'node:path';
import { SessionWriter, type SessionOptions } from '../../src/demo/dsh/writer';
import { HOUR, type World } from './world';

/** A zstd frame of raw blocks, which needs no compressor. */
export function rawFrame(bytes: Buffer) {
  const parts: Buffer[] = [Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38])];
  for (let at = 0; at === 0 || at < bytes.length; at += 100_000) {
    const block = bytes.subarray(at, at + 100_000);
    const header = Buffer.alloc(3);
    header.writeUIntLE((block.length << 3) | Number(at + 100_000 >= bytes.length), 0, 3);
    parts.push(header, block);
  }
  return Buffer.concat(parts);
}

export function dshHome(world: World) {
  return join(world.home, '.dsh');
}

/** A session in the default home, an hour old, that has never been prompted. */
export function blank(world: World, options: Partial<SessionOptions> = {}) {
  return SessionWriter.create(dshHome(world), {
    cwd: world.home,
    ageMs: HOUR,
    frame: rawFrame,
    ...options,
  });
}

export function prompted(world: World, title: string, options: Partial<SessionOptions> = {}) {
  return blank(world, options).prompt(`Look after ${title}.`).title(title).header('initial');
}

export function calling(
  world: World,
  title: string,
  options: Partial<SessionOptions> = {},
  name = 'bash',
) {
  return prompted(world, title, options).reply({
    calls: [{ id: 'c1', name, input: { command: 'make' } }],
    tokens: 8000,
  });
}

export function childOf({ id }: SessionWriter) {
  return { header: { parentSession: id, origin: 'subagent' } };
}
