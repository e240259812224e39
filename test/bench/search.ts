/** A search of a month of Claude Code: its time beside grep's, its first hit, and a death meanwhile. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { ClaudeWriter } from '../../src/demo/claude-writer';
import type { EditorWindow } from '../editor/support/window';
import { killToBanner, writeHome } from './homes';
import { median, report, until } from './measure';

const RUNS = 7;
const DAY_MS = 24 * 3_600_000;
/** Each is said once today and once a month ago. */
const RARE = ['Zeppelin', 'the limits of Postgres', 'ошибка'];
const EVERYWHERE = 'limits';
/** A key of every row, so that every line is parsed and the search outlasts a kill. */
const SLOWEST = 'timestamp';

/** The milliseconds until a program's first output, and until its end. */
async function race(user: string, program: string, args: string[]) {
  const env = { HOME: user, PATH: '/usr/bin:/bin', LC_ALL: 'C.UTF-8' };
  const start = performance.now();
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
  let first = Infinity;
  child.stdout.on('data', () => (first = Math.min(first, performance.now() - start)));
  const [code] = await once(child, 'close');
  if (code !== 0) throw new Error(`${args.join(' ')} exited with ${code}.`);
  return { first, all: performance.now() - start };
}

async function besideGrep(user: string, text: string) {
  const command = ['--max-old-space-size=300', 'dist/cli.js', 'search', text];
  const runs: number[][] = [];
  for (let run = 0; run < RUNS; run++) {
    const { first, all } = await race(user, process.execPath, command);
    runs.push([first, all, (await race(user, 'grep', ['-rilF', text, user])).all]);
  }
  const [first, all, grep] = [0, 1, 2].map((at) => Math.round(median(runs.map((ms) => ms[at]))));
  return `${all} ms; grep ${grep} ms; ${(all / grep).toFixed(1)} times; first hit after ${first} ms`;
}

async function isSearching({ page }: EditorWindow) {
  return /Searched \d/.test((await page.locator('.quick-input-title').textContent()) ?? '');
}

async function searchSlowly(window: EditorWindow) {
  await window.runCommand('Search Transcripts…');
  await window.page.locator('.quick-input-title', { hasText: 'Search Transcripts' }).waitFor();
  await window.quickPick.filter(SLOWEST);
  await until(() => isSearching(window));
}

export async function search(user: string) {
  const home = join(user, '.claude');
  writeHome(home, 'claude');
  for (const ageMs of [DAY_MS / 2, 30 * DAY_MS]) {
    const log = ClaudeWriter.create(home, { cwd: '/code/project-0', ageMs });
    log.prompt('Say it.').reply({ text: RARE.join(' ') });
    utimesSync(log.path, new Date(log.time), new Date(log.time));
  }
  for (const text of [...RARE, EVERYWHERE])
    report(`search for ${text}`, await besideGrep(user, text));
  const busy = { start: searchSlowly, isRunning: isSearching };
  report('kill to banner during a search (ms)', await killToBanner(home, 'claude', busy));
}
