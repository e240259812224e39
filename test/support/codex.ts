import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { RolloutWriter, type RolloutOptions } from '../../src/demo/codex-writer';
import { faultOf } from '../../src/harnesses/codex/faults';
import type { ThreadFold } from '../../src/harnesses/codex/fold';
import { usageOf } from '../../src/harnesses/codex/meter';
import { HOUR, type World } from './world';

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
