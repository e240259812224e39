import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { onTestFinished } from 'vitest';
import { runCommand } from '../../src/cli/run';
import { DEFAULT_SETTINGS, type Settings } from '../../src/core/model/settings';
import { Fleet, type FleetListener } from '../../src/core/monitor/fleet';
import { Journal } from '../../src/core/revive/journal';
import { allHarnesses } from '../../src/harnesses';
import { systemClock, type Clock } from '../../src/system/clock';
import { logTo } from '../../src/system/log';
import type { Machine } from '../../src/system/machine';
import { processTableFor } from '../../src/system/processes';
import { untilAsleep } from './asleep';
import { Workspace, type WorkspaceOptions } from './stand-ins/litany/workspace';
import { steadyLocks } from './steady-locks';

export const HOUR = 3_600_000;

/** A temporary folder that is removed when the test ends. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'foundling-test-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** A clock that stands still until a test moves it. Sleeping moves it at once. */
export class TestClock implements Clock {
  constructor(public time = Date.now()) {}
  now() {
    return this.time;
  }
  private setBy = 0;
  elapsed() {
    return this.time - this.setBy;
  }
  /** Moves the time of day but not `elapsed`, as when the clock is set or the machine wakes. */
  jump(milliseconds: number) {
    this.time += milliseconds;
    this.setBy += milliseconds;
  }
  async sleep(milliseconds: number) {
    this.time += milliseconds;
  }
}

/** A scratch home, and fleets and commands that see nothing else. */
export class World {
  readonly home = scratch();
  readonly bin = join(this.home, 'bin');
  readonly clock = new TestClock();
  readonly env: Record<string, string> = { HOME: this.home, PATH: `${this.bin}:/usr/bin:/bin` };
  readonly roots: string[] = [];
  /** Answers the command's questions; null for no terminal. */
  ask: ((prompt: string) => Promise<string>) | null = null;
  /** The command's standard input. */
  input: Iterable<Buffer> = [];
  /** Long before any stop in a test, unless the test moves it. */
  bootedAt = 0;
  /** Foundling's own log, a line for each entry, as `level: text`. */
  readonly logged: string[] = [];
  machine: Machine = {
    log: logTo((level, line) => this.logged.push(`${level}: ${line}`)),
    env: this.env,
    clock: this.clock,
    locks: steadyLocks(this.clock),
    processes: processTableFor(process.platform, this.env),
    bootedAt: () => this.bootedAt,
    inContainer: false,
  };

  /** Switches to the system's clock, for tests that wait on real processes. */
  inRealTime() {
    this.machine = { ...this.machine, clock: systemClock };
    return this;
  }

  /** Makes Foundling believe that it is in a container, where drivers may be out of its sight. */
  inContainer() {
    this.machine = { ...this.machine, inContainer: true };
    return this;
  }

  /** Creates a litany workspace and names it as a root. Its files are an hour old by default. */
  workspace(options: WorkspaceOptions = {}, path = 'orchard') {
    const workspace = Workspace.create(join(this.home, path), { ageMs: HOUR, ...options });
    this.roots.push(workspace.path);
    return workspace;
  }

  fleet(settings: Partial<Settings> = {}, listener: FleetListener | null = null) {
    const { machine, roots } = this;
    const fleet = new Fleet(
      allHarnesses(machine),
      machine,
      new Journal(machine.env, machine.log),
      { ...DEFAULT_SETTINGS, roots, ...settings },
      listener,
    );
    onTestFinished(() => fleet.close());
    return fleet;
  }

  /** The verdicts that a fresh fleet settles on, by name. */
  async verdicts(settings: Partial<Settings> = {}) {
    const fleet = this.fleet(settings);
    await fleet.settle();
    return byName(fleet);
  }

  /** Starts to watch. The function returned lets time pass, polls, and gives the agents by name. */
  async watch() {
    const fleet = this.fleet();
    fleet.discover();
    await fleet.poll();
    const poll = async (afterMs: number) => {
      this.clock.time += afterMs;
      await fleet.poll();
      return byName(fleet);
    };
    return Object.assign(poll, { fleet });
  }

  /** Runs the command line in this process. */
  async cli(...argv: string[]) {
    const [out, err]: string[][] = [[], []];
    const code = await runCommand(argv, {
      machine: this.machine,
      startedAt: this.machine.clock.now(),
      print: (text) => out.push(text),
      warn: (text) => err.push(text),
      input: () => Readable.from(this.input),
      ask: this.ask,
      showLog: () => undefined,
    });
    return { code, out: out.join('\n'), err: err.join('\n') };
  }

  /** Writes a shell script, on PATH unless `name` is a path. */
  program(name: string, body: string) {
    const path = name.includes('/') ? join(this.home, name) : join(this.bin, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `#!/bin/sh\n${body}\n`);
    chmodSync(path, 0o755);
    return path;
  }
}

export function byName(fleet: Fleet) {
  return Object.fromEntries(fleet.agents().map((agent) => [agent.name, agent]));
}

/** A process that runs `setUp` in a shell and then stays, until it is killed or the test ends. */
export async function idleProcess(setUp: string, ...args: string[]) {
  return startUntilReady('sh', ['-c', `${setUp}; echo ready; exec sleep 600`, 'sh', ...args]);
}

/** A process that holds the real lock on `path` as a driver does, and perhaps writes to a file. */
export function holdLock(path: string, writing = '/dev/null') {
  return startUntilReady('flock', [
    '-n',
    '-F',
    path,
    'sh',
    '-c',
    'exec 7>>"$1"; echo ready; exec sleep 600',
    'sh',
    writing,
  ]);
}

/** Starts a program that is killed when the test ends, and waits until it has printed and sleeps. */
async function startUntilReady(program: string, args: string[]) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const kill = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(kill);
  await Promise.race([
    once(child.stdout, 'data'),
    exited.then(() => Promise.reject(new Error(`${program} exited`))),
  ]);
  await untilAsleep(child.pid!);
  return { pid: child.pid!, kill };
}

/** For revivals that should have nothing to ask. */
export const NO_PROMPTS = {
  confirmAttached: () => Promise.reject(new Error('Unexpected question.')),
  agree: () => Promise.reject(new Error('Unexpected question.')),
  choose: () => Promise.reject(new Error('Unexpected question.')),
  waitFor: () => undefined,
};

/** For actions that should run no program. */
export const NO_LAUNCH = (): never => {
  throw new Error('Unexpected launch.');
};
