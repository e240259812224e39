import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { RolloutWriter, type RolloutOptions } from '../../src/demo/codex-writer';
import { faultOf } from '../../src/harnesses/codex/faults';
import type { ThreadFold } from '../../src/harnesses/codex/fold';
import { usageOf } from '../../src/harnesses/codex/meter';
import { HOUR, scratch, type World } from './world';

export function codexHome(world: World) {
  return join(world.home, '.codex');
}

/** A rollout in the default home, an hour old, with only its header. */
export function rollout(world: World, options: Partial<RolloutOptions> = {}) {
  return new RolloutWriter(codexHome(world), { cwd: world.home, ageMs: HOUR, ...options });
}

/** A thread whose turn has only its prompt, which is also its name. */
export function prompted(world: World, name: string, options: Partial<RolloutOptions> = {}) {
  return rollout(world, options).prompt(name);
}

/** A thread in the middle of a tool call. */
export function calling(world: World, name: string, options: Partial<RolloutOptions> = {}) {
  return prompted(world, name, options).call('c1', { cmd: 'make test' }).record(50_000);
}

export function lockPathOf(world: World, { id }: { id: string }) {
  mkdirSync(join(codexHome(world), 'thread-writer-locks'), { recursive: true });
  return join(codexHome(world), 'thread-writer-locks', `${id}.lock`);
}

/** All that a verdict is made from, to compare two readings of one rollout. */
export function summaryOf(fold: ThreadFold) {
  const { header, goal, changedAt, newestEntry, newestReply, turn, reading, model } = fold;
  const owed = turn?.end?.kind !== 'complete' && [turn?.unanswered, turn?.endsInMail];
  return {
    ...{ header, goal, changedAt, newestEntry, newestReply, owed },
    turn: turn && [turn.id, turn.end, faultOf(turn)],
    usage: usageOf(reading, model),
  };
}

/** Dates the rows that follow after every process and lock file that the test has made so far. */
export function workNow(log: RolloutWriter) {
  log.time = Date.now();
  return log;
}

/** A process that holds a thread's lock, and goes by the name of Codex. */
export async function holdAsCodex(world: World, log: RolloutWriter, subcommand = 'app-server') {
  const cwd = scratch();
  symlinkSync('/bin/sh', join(cwd, 'codex'));
  writeFileSync(join(cwd, subcommand), 'echo ready; read line');
  const child = spawn('flock', ['-F', lockPathOf(world, log), './codex', subcommand], { cwd });
  onTestFinished(() => void child.kill());
  await once(child.stdout, 'data');
}

/** Answers on the socket that the default home names, as the daemon does. */
export async function fakeDaemon(world: World) {
  const daemon = {
    statuses: {} as Record<string, object>,
    calls: [] as any[],
    hangsUp: false,
    onTurn: 'starts' as 'starts' | 'declines' | 'hangs up',
  };
  const server = createServer();
  new WebSocketServer({ server }).on('connection', (socket) =>
    socket.on('message', (data) => {
      const { id, method, params } = JSON.parse(String(data));
      daemon.calls.push({ method, params });
      const act = method === 'turn/start' ? daemon.onTurn : null;
      if (daemon.hangsUp || act === 'hangs up') return socket.terminate();
      // The daemon numbers its own requests too.
      socket.send(JSON.stringify({ id, method: 'item/tool/requestUserInput' }));
      const result = { thread: { status: daemon.statuses[params?.threadId] } };
      socket.send(
        JSON.stringify(act === 'declines' ? { id, error: { message: act } } : { id, result }),
      );
    }),
  );
  const path = join(scratch(), 'socket');
  await once(server.listen(path), 'listening');
  onTestFinished(() => void server.close());
  mkdirSync(join(codexHome(world), 'app-server-control'));
  symlinkSync(path, join(codexHome(world), 'app-server-control', 'app-server-control.sock'));
  return daemon;
}
