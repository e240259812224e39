/**
 * Watches a folder and a server as `watch --dry-run` does, on a clock that only its parent moves.
 * A message is a number of polls to make, 3 s apart, or the path to write a heap snapshot to.
 */

import { writeHeapSnapshot } from 'node:v8';
import { EventFeed } from '../../src/core/alarms/feed';
import { DAY_MS, DEFAULT_SETTINGS } from '../../src/core/model/settings';
import { Fleet } from '../../src/core/monitor/fleet';
import { FleetMirror } from '../../src/core/monitor/mirror';
import { Journal } from '../../src/core/revive/journal';
import { Keeper } from '../../src/core/revive/unattended/keeper';
import { allHarnesses } from '../../src/harnesses';
import { systemClock } from '../../src/system/clock';
import { lockProbeFor } from '../../src/system/locks';
import { NO_LOG } from '../../src/system/log';
import { thisMachine } from '../../src/system/machine';

const [folder, address] = process.argv.slice(2);
let [skippedMs, setAheadMs] = [0, 0];
const clock = {
  ...systemClock,
  now: () => systemClock.now() + skippedMs + setAheadMs,
  elapsed: () => systemClock.elapsed() + skippedMs,
};
const locks = lockProbeFor(process.platform, process.env, clock, NO_LOG);
const machine = { ...thisMachine(), clock, locks };
const remotes = [{ harness: 'iterate', address, token: 'token', login: null, projects: [] }];
const watcher = { revivesAll: true, dryRun: true };
const settings = { ...DEFAULT_SETTINGS, roots: [folder], remotes, watcher };

const mirror = new FleetMirror();
const fleet = new Fleet(allHarnesses(machine), machine, new Journal(machine.env), settings, {
  update: (update) => (keeper.follow(update), mirror.apply(structuredClone(update))),
  wake: () => undefined,
});
const keeper: Keeper = new Keeper(fleet, watcher, (...news) => mirror.applyKeepAlive(...news));
const alarmed = new Set<string>();
new EventFeed(mirror, { quietMinutes: 30, dryRun: true }, () => {
  for (const { harness } of mirror.alarming.values()) alarmed.add(harness);
});

async function poll(times: number) {
  for (let done = 0; done < times; done++) {
    skippedMs += 3000;
    await fleet.readAll();
    await keeper.tick();
  }
  globalThis.gc!();
  return { heapKb: process.memoryUsage().heapUsed / 1024, alarmed: [...alarmed] };
}

async function snapshot(path: string) {
  // Keep Alive's ledger is meant to hold an alarm for 30 days.
  setAheadMs = 31 * DAY_MS;
  await poll(1);
  setAheadMs = 0;
  await poll(1);
  return writeHeapSnapshot(path);
}

process.on('message', (request: number | string) => {
  const work = typeof request === 'number' ? poll(request) : snapshot(request);
  void work.then((reply) => process.send!(reply));
});
