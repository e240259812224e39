/**
 * Watches a folder and a server as `watch --dry-run` does, on a clock that only its parent moves.
 * Each message asks for a number of polls, 3 s apart, or for a sample of what it holds.
 */

import { EventFeed } from '../../src/core/alarms/feed';
import { DAY_MS, DEFAULT_SETTINGS } from '../../src/core/model/settings';
import { Fleet } from '../../src/core/monitor/fleet';
import { FleetMirror } from '../../src/core/monitor/mirror';
import { Journal } from '../../src/core/revive/journal';
import { Keeper } from '../../src/core/revive/unattended/keeper';
import { allHarnesses } from '../../src/harnesses';
import { systemClock } from '../../src/system/clock';
import { thisMachine } from '../../src/system/machine';

const [folder, address] = process.argv.slice(2);
let [skippedMs, setAheadMs] = [0, 0];
const clock = {
  ...systemClock,
  now: () => systemClock.now() + skippedMs + setAheadMs,
  elapsed: () => systemClock.elapsed() + skippedMs,
};
const machine = { ...thisMachine(), clock };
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
  return {};
}

async function sample() {
  // Keep Alive's ledger is meant to hold an alarm for 30 days.
  setAheadMs = 31 * DAY_MS;
  await poll(1);
  setAheadMs = 0;
  await poll(1);
  globalThis.gc!();
  return { heapKb: process.memoryUsage().heapUsed / 1024, alarmed: [...alarmed] };
}

process.on('message', (request: number | 'sample') => {
  void (request === 'sample' ? sample() : poll(request)).then((reply) => process.send!(reply));
});
