/** Runs inside the extension host, and measures it before and after it is given a source. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { HostTests } from '../editor/host/suite';
import { addSource, handBack, openView } from './in-host';
import { cpuMs, inotifyWatches, threadCpuMs } from './measure';

/** The engine gives memory back, once, up to a minute after a burst of work. */
const SETTLE_MS = 60_000;
const IDLE_MS = 90_000;

async function usage(milliseconds: number) {
  const [before, threadsBefore] = [cpuMs(), threadCpuMs(process.pid)];
  await sleep(milliseconds);
  // Threads have no names, so the busiest after the main one is taken for the monitor.
  const others = [...threadCpuMs(process.pid)]
    .filter(([thread]) => thread !== process.pid)
    .map(([thread, ms]) => ms - (threadsBefore.get(thread) ?? 0));
  return {
    monitor: (100 * Math.max(...others)) / milliseconds,
    cpu: (100 * (cpuMs() - before)) / milliseconds,
    megabytes: process.memoryUsage.rss() / 2 ** 20,
    watches: inotifyWatches(),
  };
}

export const tests: HostTests = {
  async idle() {
    await openView();
    await sleep(SETTLE_MS);
    const empty = await usage(IDLE_MS / 3);
    await addSource();
    await sleep(SETTLE_MS);
    await handBack({ empty, full: await usage(IDLE_MS) });
  },
};
