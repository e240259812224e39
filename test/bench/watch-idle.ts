/** What `foundling watch` costs while nothing happens. */

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bigWorkspace } from '../support/big-workspace';
import { writeHome } from './homes';
import { report, threadCpuMs, until } from './measure';
import { startWatch } from './watch-command';
import { SETTLE_MS } from './watcher';

const AGENTS = 1000;
const MEASURE_MS = 120_000;

export async function watchIdle(folder: string) {
  bigWorkspace(join(folder, 'litany/.local/share/litany/workspaces/orchard'), AGENTS);
  writeHome(join(folder, 'claude/.claude'), 'claude', AGENTS);
  writeHome(join(folder, 'codex/.codex'), 'codex', AGENTS);
  await Promise.all(
    ['litany', 'claude', 'codex'].map(async (name) =>
      report(`watch --revive over ${AGENTS} ${name} agents`, await measure(join(folder, name))),
    ),
  );
}

async function measure(home: string) {
  const lines: string[] = [];
  const began = performance.now();
  const watch = startWatch(home, ['--revive'], (line) => lines.push(line));
  try {
    await until(() => lines.some((line) => line.includes('1,000 agents')));
    const readyMs = performance.now() - began;
    await sleep(SETTLE_MS);
    const [before, from] = [cpuMsOf(watch.pid), performance.now()];
    let resident = 0;
    while (performance.now() - from < MEASURE_MS) {
      await sleep(1000);
      resident = Math.max(resident, megabytesOf(watch.pid, 'VmRSS'));
    }
    const percent = (100 * (cpuMsOf(watch.pid) - before)) / (performance.now() - from);
    const peak = megabytesOf(watch.pid, 'VmHWM');
    return `${percent.toFixed(2)}% of a core; at most ${resident.toFixed(1)} MB resident; ${peak.toFixed(1)} MB at its peak; ready after ${Math.round(readyMs)} ms`;
  } finally {
    await watch.kill('SIGTERM');
  }
}

/** The exact time of each thread, and the ticks of the programs that the process has run. */
function cpuMsOf(pid: number) {
  const threads = threadCpuMs(pid).values();
  const children = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .split(') ')[1]
    .split(' ')
    .slice(13, 15);
  return [...threads, ...children.map((ticks) => 10 * Number(ticks))].reduce((a, b) => a + b);
}

function megabytesOf(pid: number, field: string) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return parseInt(status.split(`${field}:`)[1]) / 1024;
}
