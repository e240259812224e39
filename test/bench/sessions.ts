/** What a source on the kit costs when it has very many sessions, or very large ones. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_SETTINGS } from '../../src/core/model/settings';
import { agentKey } from '../../src/core/model/vocabulary';
import { Fleet } from '../../src/core/monitor/fleet';
import { Journal } from '../../src/core/revive/journal';
import { Dsh } from '../../src/harnesses/dsh';
import { thisMachine } from '../../src/system/machine';
import { rawFrame } from '../support/frames';
import { lockHolder } from '../support/lock-holder';
import { openFleet } from '../support/open-fleet';
import { SessionWriter, type SessionOptions } from '../support/stand-ins/dsh/writer';
import { ToyLog } from '../support/toy-home';
import { Toy } from '../support/toy/harness';
import { bytesRead } from '../support/usage';
import { cpuTimeOf, median, report, spread, until } from './measure';

const COUNT = 5000;
const RUNS = 7;
const AGE_MS = 90 * 24 * 3_600_000;
const MB = 2 ** 20;

/** A stand-in for an old web host, which lists as running the session that a file names, and echoes its input. */
const HOST = `process.stdin.pipe(process.stdout);
require('http').createServer((_, out) => {
  const items = [{ sessionId: require('fs').readFileSync('running', 'utf8'), running: true }];
  out.end(JSON.stringify({ result: { ok: true, value: { items: items.filter((row) => row.sessionId) } } }));
}).listen(0, '127.0.0.1', () => console.log())`;

/** Writes a session that ended 90 days ago, with `steps` tool results of 4 KB. */
function oldSession(home: string, options: Partial<SessionOptions> = {}, steps = 0) {
  const defaults = { cwd: '/code/app', ageMs: AGE_MS, frame: rawFrame };
  const log = SessionWriter.create(home, { ...defaults, ...options }).prompt('Go.');
  for (let step = 0; step < steps; step++) {
    log.reply({ calls: [{ id: `c${step}`, name: 'bash', input: {} }], tokens: 9000 });
    log.result(`c${step}`, 'within the limits, so go on\n'.repeat(128)).nextStep();
  }
  log.reply({ text: 'Done.' }).end();
  utimesSync(log.path, new Date(Date.now() - AGE_MS), new Date(Date.now() - AGE_MS));
  return log;
}

/** A fleet as `status` has it, which polls only when it is told to. */
function fleetAt(folder: string, Harness: typeof Dsh | typeof Toy) {
  const machine = { ...thisMachine(), env: { HOME: folder, PATH: '/usr/bin:/bin' } };
  return new Fleet([new Harness(machine)], machine, new Journal(machine.env), DEFAULT_SETTINGS);
}

async function startUp(folder: string, Harness: typeof Dsh | typeof Toy) {
  const fleet = fleetAt(folder, Harness);
  const before = bytesRead();
  const cpu = await cpuTimeOf(() => fleet.settle());
  const megabytes = (bytesRead() - before) / MB;
  const agents = fleet.agents();
  fleet.close();
  return { agents, figure: `${Math.round(cpu)} ms of CPU, ${megabytes.toFixed(2)} MB read` };
}

async function startHost(folder: string) {
  writeFileSync(join(folder, 'running'), '');
  writeFileSync(join(folder, 'dsh.js'), HOST);
  const options = { cwd: folder, env: { HOME: folder } };
  const host = spawn(process.execPath, [join(folder, 'dsh.js'), 'web'], options);
  await once(host.stdout, 'data');
  return host;
}

/** A resumed session, a birth and idling among 5,000 dsh sessions of one project. */
export async function sessions(root: string) {
  for (const version of [3, 0]) {
    const folder = join(root, `v${version}`);
    const home = join(folder, '.dsh');
    const logs = Array.from({ length: COUNT }, () => oldSession(home, { version }));
    const host = version === 0 ? await startHost(folder) : null;
    const subject = `${COUNT} dsh sessions, ${host ? 'listed by a host' : 'with locks'}`;
    // Foundling scans the sessions only once their host has written something.
    const hostWrites = () => host?.stdin.write('An event.\n');
    const { mirror, close } = openFleet(folder);
    const stateOf = ({ id }: SessionWriter) => mirror.agent(agentKey(home, id))?.state;
    try {
      await until(() => mirror.ready);
      await sleep(2000);
      const idle = await cpuTimeOf(() => sleep(10_000));
      report(`${subject}: idle`, `${(idle / 100).toFixed(2)}% of a core`);

      const delays: number[] = [];
      for (let run = 1; run <= RUNS; run++) {
        const log = logs[run * 700];
        await sleep((run * 1000) / RUNS);
        const holder = host ? null : await lockHolder(log.lockPath);
        writeFileSync(join(folder, 'running'), log.id);
        const start = performance.now();
        log.aged(0).prompt('More.');
        hostWrites();
        await until(() => stateOf(log) === 'streaming');
        delays.push(performance.now() - start);
        log.reply({ text: 'Done.' }).end();
        holder?.kill();
        await until(() => stateOf(log) === 'resting');
      }
      report(`${subject}: a resumed one shows after (ms)`, spread(delays));
      close();
      writeFileSync(join(folder, 'running'), '');
      report(`${subject}: the poll that finds a birth`, await birth(folder, version, hostWrites));
    } finally {
      close();
      host?.kill();
    }
  }
}

async function birth(folder: string, version: number, hostWrites: () => void) {
  const fleet = fleetAt(folder, Dsh);
  await fleet.settle();
  const costs: number[] = [];
  const idle: number[] = [];
  for (let run = 0; run < 2 * RUNS + 1; run++) {
    await sleep(1000);
    idle.push(await cpuTimeOf(() => fleet.poll()));
    const home = join(folder, '.dsh');
    const { id } = oldSession(home, { version, ageMs: 0 });
    hostWrites();
    await sleep(1000);
    costs.push(await cpuTimeOf(() => fleet.poll()));
    if (!fleet.agent({ source: home, id })) throw new Error('The birth was not seen.');
  }
  fleet.close();
  return `${median(costs).toFixed(1)} ms of CPU, against ${median(idle).toFixed(1)} ms for one that finds nothing`;
}

/** Start-up on large old logs, on a long line of children, and on one huge log that is read tail first. */
export async function logs(root: string) {
  const old = join(root, 'old');
  for (let index = 0; index < 500; index++) oldSession(join(old, '.dsh'), {}, 230);
  for (const start of ['first', 'second'])
    report(`500 dsh logs of 1 MB, 90 days old: ${start} start`, (await startUp(old, Dsh)).figure);

  const nested = join(root, 'nested');
  let parent = oldSession(join(nested, '.dsh'));
  for (let depth = 0; depth < 1000; depth++) {
    const header = { parentSession: parent.id, origin: 'subagent' };
    parent = oldSession(join(nested, '.dsh'), { header });
  }
  report('dsh children nested 1,000 deep', (await startUp(nested, Dsh)).figure);

  const huge = join(root, 'huge');
  const log = new ToyLog(huge, 'huge').add('prompt');
  const megabyte = log.line('call', 'x'.repeat(1000)).repeat(1024);
  for (let written = 0; written < 1024; written++) log.write(megabyte);
  const { agents, figure } = await startUp(huge, Toy);
  if (agents[0].orphan !== 'tool-window') throw new Error('The verdict is wrong.');
  report('One turn of 1 GB, read tail first', figure);
}
