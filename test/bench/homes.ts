/** What a month of Claude Code or Codex costs: a cold `status` beside ccusage, idling, and a death. */

import { spawnSync } from 'node:child_process';
import { statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cached } from '../../scripts/editor/cache';
import { launchEditor } from '../editor/support/editor';
import type { EditorWindow } from '../editor/support/window';
import { installPackages } from '../support/install-packages';
import { SESSION_LOGS, type LogFormat } from '../support/session-logs';
import { median, recordAppearances, report, spread, until } from './measure';
import { idleCost, watch } from './watcher';

const SESSIONS = 2000;
const PROJECTS = 40;
const SESSION_BYTES = 500_000;
const MONTH_MS = 30 * 24 * 3_600_000;
const RUNS = 7;
const KILLS = 10;
const QUIET_MS = 2500;
const CCUSAGE = '20.0.24';

/** Writes sessions of turns with ten calls each. One in twenty of those over 4 days old ends in a call. */
export function writeHome(home: string, name: LogFormat, sessions = SESSIONS) {
  let unfinished = 0;
  for (let index = 0; index < sessions; index++) {
    const ageMs = 3_600_000 + (index * MONTH_MS) / sessions;
    const log = SESSION_LOGS[name](home, `/code/project-${index % PROJECTS}`, ageMs);
    do {
      log.prompt();
      for (let call = 0; call < 10; call++) {
        log.call(`c${call}`);
        log.result(`c${call}`);
      }
      log.answer();
    } while (statSync(log.path).size < SESSION_BYTES);
    if (index % 20 === 0 && index > 0.15 * sessions) {
      log.prompt();
      log.call('last');
      unfinished++;
    }
    utimesSync(log.path, new Date(Date.now() - ageMs), new Date(Date.now() - ageMs));
  }
  return unfinished;
}

export async function installCcusage() {
  const folder = await cached(`ccusage-${CCUSAGE}-${process.arch}`, (target) =>
    installPackages(target, { ccusage: CCUSAGE }),
  );
  return join(folder, 'node_modules/.bin/ccusage');
}

export function timed(user: string, args: string[], exits: unknown[] = [0]) {
  const options = { env: { HOME: user, PATH: '/usr/bin:/bin' }, maxBuffer: Infinity };
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
  if (!exits.includes(status))
    throw new Error(`${args.join(' ')} exited with ${status}: ${stderr}`);
  return { ms: performance.now() - start, stdout: stdout.toString() };
}

async function coldStatus(user: string, name: LogFormat, unfinished: number) {
  const status = ['--max-old-space-size=200', 'dist/cli.js', 'status', '--json'];
  const peer = [await installCcusage(), name, 'session', '--offline'];
  const { agents } = JSON.parse(timed(user, status).stdout);
  if (
    agents.length !== SESSIONS ||
    agents.filter(({ lapsed }: any) => lapsed).length !== unfinished
  )
    throw new Error('The verdicts are wrong.');
  if (!timed(user, peer).stdout.includes('Total')) throw new Error('ccusage found nothing.');
  const runs = Array.from({ length: RUNS }, () => [timed(user, status).ms, timed(user, peer).ms]);
  const [ours, theirs] = [0, 1].map((column) => Math.round(median(runs.map((ms) => ms[column]))));
  return `${ours} ms; ccusage ${theirs} ms`;
}

/** Other work for the editor to be doing at each kill. */
interface Busy {
  /** Resolves once the work is under way. */
  start(window: EditorWindow): Promise<unknown>;
  isRunning(window: EditorWindow): Promise<boolean>;
}

export async function killToBanner(home: string, name: LogFormat, busy?: Busy) {
  const settings = { 'foundling.roots': [home], 'foundling.notifications': false };
  const editor = await launchEditor({ settings });
  try {
    const window = await editor.openWindow();
    await window.openView();
    await until(async () => (await window.row(/project-\d/)) !== undefined);
    await until(async () => !/reading/.test((await window.rows())[0].description));
    const banners = await recordAppearances(window, 'has no driver');
    const times: number[] = [];
    for (let kill = 0; kill < KILLS; kill++) {
      const log = SESSION_LOGS[name](home, '/code/project-0', 0);
      const holder = await log.hold();
      log.prompt();
      log.call('slow');
      await until(async () => (await window.rows()).some(({ badge }) => badge === '●'));
      await sleep(QUIET_MS + kill * 47);
      await busy?.start(window);
      const killedAt = Date.now();
      holder.kill('SIGKILL');
      if (busy && !(await busy.isRunning(window))) throw new Error('It ended before the kill.');
      await until(() => banners.length > kill);
      times.push(banners[kill] - killedAt);
      log.result('slow');
      log.answer();
      await until(async () => !(await window.row(/no driver/)));
    }
    return spread(times);
  } finally {
    await editor.close();
  }
}

export async function homes(folder: string) {
  for (const name of ['claude', 'codex'] as const) {
    const user = join(folder, name);
    const home = join(user, `.${name}`);
    const subject = `${SESSIONS} ${name} sessions`;
    report(`${subject}: status`, await coldStatus(user, name, writeHome(home, name)));
    const watcher = await watch(user, []);
    report(`${subject}: idle`, await idleCost(watcher));
    await watcher.close();
    report(`${subject}: kill to banner (ms)`, await killToBanner(home, name));
  }
}
