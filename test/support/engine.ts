import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { installStandIn } from '../../src/demo/install';
import { endStandIns } from '../../src/demo/litany/processes';
import { standInBundle } from './bundle';
import { mailOf } from './drivers';
import type { Agent } from './stand-ins/litany/workspace';
import { World } from './world';

/** A workspace with the stand-in engine on PATH, in real time. */
export function withEngine() {
  const world = new World().inRealTime();
  const ws = world.workspace();
  const engine = installStandIn(world.bin, standInBundle());
  onTestFinished(() => endStandIns(ws.path));
  const run = (...args: string[]) => world.cli('revive', ...args, '--root', ws.path);
  return { world, ws, engine, run };
}

/** How many times the agent has this message, waiting or delivered. No driver may be running. */
export function copiesOf(agent: Agent, text: string) {
  const waiting = agent
    .waitingMail()
    .map((file) => readFileSync(join(agent.inbox, file), 'utf8').split('\n---\n')[1]);
  return [...mailOf(agent), ...waiting].filter((body) => body === text).length;
}
