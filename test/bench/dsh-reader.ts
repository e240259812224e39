/** Opens a dsh home as the monitor does, and prints what that took. */

import { appendFileSync, rmSync } from 'node:fs';
import { rawFrame } from '../support/frames';
import { openFleet } from '../support/open-fleet';
import { bytesRead } from '../support/usage';
import { memoryMegabytes, until } from './measure';

function memory() {
  const { heap, external } = memoryMegabytes();
  return heap + external;
}

async function measure(home: string, newest: { path: string; seq: number }, title: string) {
  // Each run is a first start, so it must not find the last run's cache.
  rmSync(`${home}/.cache`, { recursive: true, force: true });
  const before = memory();
  const start = performance.now();
  const { mirror, fleet, close } = openFleet(home, { roots: [home] });
  const shownAt = new Map<string | undefined, number>();
  let first: ReturnType<typeof mirror.agent>;
  mirror.onChange(() => {
    for (const agent of mirror.agents()) {
      if (agent.log === newest.path) first = agent;
      const name = agent.log === newest.path ? 'session-0' : agent.name;
      if (!shownAt.has(name)) shownAt.set(name, performance.now() - start);
    }
  });
  await until(() => shownAt.size === 500);
  if (first?.state !== 'resting') throw new Error('The verdict is wrong.');
  const megabytes = memory() - before;

  const event = { type: 'session/title', seq: newest.seq, time: 1, data: { title } };
  const frame = rawFrame(Buffer.from(`${JSON.stringify(event)}\n`));
  const readBefore = bytesRead();
  appendFileSync(newest.path, frame);
  if ((await fleet.recheck(first))?.name !== title) throw new Error('The append was not seen.');
  const read = bytesRead() - readBefore;
  close();
  const times = Array.from({ length: 500 }, (_, index) => shownAt.get(`session-${index}`)!);
  return {
    newest: times[0],
    next: Math.max(...times.slice(1, 20)),
    all: Math.max(...times),
    megabytes,
    appended: frame.length,
    read,
  };
}

const [home, path, seq] = process.argv.slice(2);
void measure(home, { path, seq: Number(seq) }, `renamed at ${seq}`).then((result) =>
  console.log(JSON.stringify(result)),
);
