/** What a month of Claude Code or Codex costs: a cold `status` beside ccusage, idling, and a death. */

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cached } from '../../scripts/editor/cache';
import { ClaudeWriter } from '../../src/demo/claude-writer';
import { RolloutWriter } from '../../src/demo/codex-writer';
import { ownPidDomain } from '../../src/harnesses/claude/proof';
import { launchEditor } from '../editor/support/editor';
import type { EditorWindow } from '../editor/support/window';
import { installPackages } from '../support/install-packages';
import { lockHolder, median, recordAppearances, report, spread, until } from './measure';
import { idleCost, watch } from './watcher';

const SESSIONS = 2000;
const PROJECTS = 40;
const SESSION_BYTES = 500_000;
const MONTH_MS = 30 * 24 * 3_600_000;
const RUNS = 7;
const KILLS = 10;
const QUIET_MS = 2500;
const CCUSAGE = '20.0.24';
const OUTPUT = 'src/search/terms.ts: within the limits, so go on\n'.repeat(80);

/** The same steps in either harness's format. */
interface Log {
  id: string;
  path: string;
  prompt(): void;
  call(id: string): void;
  result(id: string): void;
  answer(): void;
  /** Starts a process that holds the session as a driver does. */
  hold(): Promise<{ kill(signal: 'SIGKILL'): void }>;
}

function claudeLog(home: string, cwd: string, ageMs: number): Log {
  const log = ClaudeWriter.create(home, { cwd, ageMs, model: 'claude-sonnet-4-5' });
  return {
    id: log.id,
    path: log.path,
    prompt: () => log.prompt('Go on with the search.').title('Search'),
    call: (id) => log.reply({ calls: [{ id, name: 'Bash', input: { command: 'make' } }] }),
    result: (id) => log.result(id, OUTPUT),
    answer: () => log.reply({ text: 'Done.' }),
    async hold() {
      const holder = spawn('cat');
      await once(holder, 'spawn');
      const { pid } = holder;
      const procStart = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ')[21];
      const entry = { pid, procStart, sessionId: log.id, startedAt: Date.now(), status: 'busy' };
      mkdirSync(join(home, 'sessions'), { recursive: true });
      const text = JSON.stringify({ ...entry, pidDomain: ownPidDomain() });
      writeFileSync(join(home, 'sessions', `${pid}.json`), text);
      return holder;
    },
  };
}

function codexLog(home: string, cwd: string, ageMs: number): Log {
  const header = { base_instructions: { text: 'Be careful. '.repeat(1800) } };
  const log = new RolloutWriter(home, { cwd, ageMs, header });
  return {
    id: log.id,
    path: log.path,
    prompt: () => log.prompt('Go on with the search.'),
    call: (id) => log.call(id, { cmd: 'make' }).record(12_000),
    result: (id) => log.result(id, OUTPUT).count(12_000),
    answer: () => log.answer('Done.', 12_000).end(),
    async hold() {
      mkdirSync(join(home, 'thread-writer-locks'), { recursive: true });
      const holder = await lockHolder(join(home, 'thread-writer-locks', `${log.id}.lock`));
      log.time = Date.now();
      return holder;
    },
  };
}

const HARNESSES = { claude: claudeLog, codex: codexLog };
type Name = keyof typeof HARNESSES;

/** Writes sessions of turns with ten calls each. One in twenty of those over 4 days old ends in a call. */
export function writeHome(home: string, name: Name, sessions = SESSIONS) {
  let unfinished = 0;
  for (let index = 0; index < sessions; index++) {
    const ageMs = 3_600_000 + (index * MONTH_MS) / sessions;
    const log = HARNESSES[name](home, `/code/project-${index % PROJECTS}`, ageMs);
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

async function coldStatus(user: string, name: Name, unfinished: number) {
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

export async function killToBanner(home: string, name: Name, busy?: Busy) {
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
      const log = HARNESSES[name](home, '/code/project-0', 0);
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
