/** What the monitor costs on a machine with many workspaces, many locks or many descriptors. */

import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hoard } from '../support/hoarders';
import { bigWorkspace } from '../support/big-workspace';
import { lockHolder } from '../support/lock-holder';
import { report } from './measure';
import { idleCost, watch } from './watcher';

const WORKSPACES = 300;

async function timeOf(event: Promise<unknown>) {
  const start = performance.now();
  await event;
  return `${Math.round(performance.now() - start)} ms`;
}

/** Three watchers find the same idle workspaces, each in its own way. */
export async function workspaces(folder: string) {
  const { ws } = bigWorkspace(join(folder, 'model'), 3);
  const root = join(folder, 'home/.local/share/litany/workspaces');
  const paths = Array.from({ length: WORKSPACES }, (_, index) => join(root, `plot-${index}`));
  for (const path of paths) cpSync(ws.path, path, { recursive: true, preserveTimestamps: true });
  const watchers = Object.entries({
    'under one named root': await watch(join(folder, 'empty'), [root]),
    'named one by one': await watch(join(folder, 'empty'), paths),
    'in the default place': await watch(join(folder, 'home'), []),
  });
  await Promise.all(
    watchers.map(async ([way, watcher]) => {
      if ((await watcher.ask()).sources !== WORKSPACES) throw new Error('Some were not found.');
      report(`${WORKSPACES} idle workspaces ${way}`, await idleCost(watcher));
    }),
  );
  await Promise.all(watchers.map(([, watcher]) => watcher.close()));
}

/** Ten agents, one of them driven, with the watcher that has seen that. */
async function oneDriven(folder: string) {
  const { ws, ids } = bigWorkspace(join(folder, 'orchard'), 10, 1);
  const drive = () => lockHolder(ws.agent(ids[0]).inbox);
  const driver = await drive();
  const watcher = await watch(join(folder, 'home'), [ws.path]);
  await watcher.reach(({ driven }) => driven === 1);
  return { drive, driver, watcher };
}

export async function locks(folder: string) {
  const release = await hoard('locks', 10_000, folder);
  const { drive, driver, watcher } = await oneDriven(folder);
  report('10,000 unrelated locks: idle, with one agent driven', await idleCost(watcher));
  driver.kill('SIGKILL');
  report('Kill to alarm', await timeOf(watcher.reach(({ alarms }) => alarms === 1)));
  await sleep(1500);
  const next = await drive();
  report(
    'Until a new driver that writes nothing shows',
    await timeOf(watcher.reach(({ driven }) => driven === 1)),
  );
  next.kill();
  await Promise.all([watcher.close(), release()]);
}

export async function descriptors(folder: string) {
  const release = await hoard('descriptors', 100_000, folder);
  const { driver, watcher } = await oneDriven(folder);
  const before = await watcher.ask('time stalls');
  driver.kill('SIGKILL');
  const wait = await timeOf(watcher.reach(({ alarms }) => alarms === 1));
  const dead = await watcher.ask();
  report('100,000 descriptors: kill to alarm', wait);
  report('CPU for that death', `${Math.round(dead.cpuMs - before.cpuMs)} ms`);
  for (let rechecks = 0; rechecks < 50; rechecks++) {
    await watcher.ask('recheck');
    await sleep(100);
  }
  const after = await watcher.ask();
  report('CPU for 50 rechecks, as in a revival', `${Math.round(after.cpuMs - dead.cpuMs)} ms`);
  report('Longest stall', `${Math.round(after.stallMs)} ms`);
  await Promise.all([watcher.close(), release()]);
}
