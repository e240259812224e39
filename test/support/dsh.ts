import { join } from 'node:path';
import { SessionWriter, type SessionOptions } from '../../src/demo/dsh/writer';
import { rawFrame } from './frames';
import { HOUR, type World } from './world';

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
