import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Fleet } from '../../src/core/monitor/fleet';
import { runAction } from '../../src/core/revive/actions';
import { rawFrame } from './frames';
import { SessionWriter, type SessionOptions } from './stand-ins/dsh/writer';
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

/** A session whose first prompt has had no reply. */
export function prompted(world: World, title: string, options: Partial<SessionOptions> = {}) {
  return blank(world, options).prompt(`Look after ${title}.`).title(title).header('initial');
}

/** A session whose tool call `c1` has no result. */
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

/** The options that make a session a subagent of this one. */
export function childOf({ id }: SessionWriter) {
  return { header: { parentSession: id, origin: 'subagent' } };
}

/** A process that looks like dsh, and echoes its input. With a `reply` it listens, and gives that to every request. */
export async function lookalike(
  world: World,
  env: object,
  reply?: { status: number; body: object },
  args = ['web'],
  name = 'dsh.js',
) {
  const script = join(world.home, name);
  writeFileSync(
    script,
    `const reply = ${JSON.stringify(reply)};
    process.stdin.pipe(process.stdout);
    if (reply) require('http').createServer((_, out) => out.writeHead(reply.status).end(JSON.stringify(reply.body))).listen(0, '127.0.0.1', () => console.log());
    else setInterval(() => {}, 1000), console.log();`,
  );
  const child = spawn(process.execPath, [script, ...args], {
    cwd: world.home,
    env: { HOME: world.home, ...env },
  });
  onTestFinished(() => void child.kill());
  await once(child.stdout, 'data');
  return child;
}

/** What Show Request History and Show Request offer for a session, oldest first. */
export async function requestsOf(fleet: Fleet, home: string, agent: string) {
  const run = (action: string, choice?: number): Promise<any> =>
    runAction(fleet, home, { action, agent, choice });
  return {
    headers: async () => (await run('request-history')).options.reverse(),
    steps: (await run('request')).options.reverse(),
    body: async (index: number) => JSON.parse((await run('request', index)).page.text),
  };
}
