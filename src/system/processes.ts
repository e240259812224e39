/** This user's processes: what they run, where they listen, and single variables of theirs. */

import { uptime } from 'node:os';
import { errorCode } from './errors';
import { statOf } from './files';
import type { Environment } from './paths';
import { descriptorsOf, processIds, readProcessFile, readProcessLink } from './procfs';
import { runSystemTool } from './programs';

export interface Process {
  pid: number;
  argv: string[];
}

/** A process's place among the others, by their ids. */
export interface Kin {
  parent: number;
  group: number;
  session: number;
  hasTerminal: boolean;
}

export interface ProcessTable {
  /** Lists them, or throws. Without `fresh`, a long-lived process is taken to run what it ran before. */
  list(fresh: boolean): Promise<Process[]>;
  /** Every user's live processes, by id. Empty where that is not told. */
  tree(): Map<number, Kin>;
  /** The named variables of a process, and no others. Null if its environment cannot be read. */
  variables(pid: number, names: readonly string[]): Promise<Environment | null>;
  cwdOf(pid: number): string | null;
  /** In epoch milliseconds. */
  startTimeOf(pid: number): number | null;
  /** Its start as the system words it, which no later process with its id shares. Null where that is not told. */
  startStampOf(pid: number): Promise<string | null>;
  /** Its exact arguments, program first. Null where they cannot be told apart. */
  argvOf(pid: number): string[] | null;
  /** The addresses, as `host:port`, at which it can be reached from here over loopback. */
  loopbackAddresses(pid: number): Promise<string[]>;
}

export function isRunning(pid: number): boolean {
  try {
    if (!(pid > 0)) return false;
    process.kill(pid, 0);
    // A process that has died but not been collected still takes signals.
    return !/\) Z /.test(readProcessFile(pid, 'stat') ?? '');
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

export function processTableFor(platform: string, env: Environment): ProcessTable {
  return platform === 'linux' ? new ProcTable() : new PsTable(env);
}

/** A new process is read this many times, since it may be a fork that has yet to run its own program. */
const READINGS_TO_SETTLE = 3;
/** The start time's place in `/proc/<pid>/stat`, counted from after the program's name. */
const START_FIELD = 19;
const MS_PER_TICK = 10;

/** Addresses in `/proc/net/tcp` and `tcp6` that loopback reaches, and the host that reaches each. */
const LOOPBACK_HOSTS: Readonly<Record<string, string>> = {
  '0100007F': '127.0.0.1',
  '00000000': '127.0.0.1',
  '00000000000000000000000001000000': '[::1]',
  '00000000000000000000000000000000': '[::1]',
};

class ProcTable implements ProcessTable {
  private seen = new Map<number, { argv: string[]; readings: number }>();

  list(fresh: boolean): Promise<Process[]> {
    const earlier = this.seen;
    this.seen = new Map();
    for (const pid of processIds()) {
      const known = earlier.get(pid) ?? { argv: [], readings: 0 };
      if (fresh || known.readings++ < READINGS_TO_SETTLE) {
        const mine = statOf(`/proc/${pid}`)?.uid === process.getuid?.();
        known.argv = (mine && this.argvOf(pid)) || [];
      }
      this.seen.set(pid, known);
    }
    return Promise.resolve(
      [...this.seen].flatMap(([pid, { argv }]) => (argv.length > 0 ? [{ pid, argv }] : [])),
    );
  }

  tree(): Map<number, Kin> {
    const tree = new Map<number, Kin>();
    for (const pid of processIds()) {
      const [state = 'Z', ...fields] = statFieldsOf(pid);
      const [parent = 0, group = 0, session = 0, terminal = 0] = fields.slice(0, 4).map(Number);
      if (state !== 'Z') tree.set(pid, { parent, group, session, hasTerminal: terminal !== 0 });
    }
    return tree;
  }

  variables(pid: number, names: readonly string[]): Promise<Environment | null> {
    const entries = readProcessFile(pid, 'environ')?.split('\0');
    return Promise.resolve(entries ? pick(entries, names) : null);
  }

  cwdOf(pid: number): string | null {
    return readProcessLink(pid, 'cwd');
  }

  startTimeOf(pid: number): number | null {
    const ticks = Number(startTicksOf(pid));
    return ticks ? Date.now() - uptime() * 1000 + ticks * MS_PER_TICK : null;
  }

  startStampOf(pid: number): Promise<string | null> {
    return Promise.resolve(startTicksOf(pid));
  }

  argvOf(pid: number): string[] | null {
    return readProcessFile(pid, 'cmdline')?.split('\0').slice(0, -1) ?? null;
  }

  loopbackAddresses(pid: number): Promise<string[]> {
    // In another network namespace its port numbers would name somebody else's ports here.
    if (readProcessLink(pid, 'ns/net') !== readProcessLink(process.pid, 'ns/net'))
      return Promise.resolve([]);
    const open = new Set(descriptorsOf(pid)?.map(({ target }) => target));
    const rows = ['tcp', 'tcp6'].flatMap((table) =>
      (readProcessFile(pid, `net/${table}`) ?? '').split('\n'),
    );
    return Promise.resolve(
      rows.flatMap((row) => {
        const [, local = '', , state, , , , , , inode = ''] = row.trim().split(/\s+/);
        const [address = '', port = ''] = local.split(':');
        const host = LOOPBACK_HOSTS[address];
        const listening = state === '0A' && open.has(`socket:[${inode}]`);
        return listening && host ? [`${host}:${parseInt(port, 16)}`] : [];
      }),
    );
  }
}

function startTicksOf(pid: number): string | null {
  return statFieldsOf(pid)[START_FIELD] ?? null;
}

/** The fields of `/proc/<pid>/stat` that follow the program's name. */
function statFieldsOf(pid: number): string[] {
  return readProcessFile(pid, 'stat')?.split(') ').at(-1)?.split(' ') ?? [];
}

/** For systems with no `/proc`. `ps` joins words with spaces, so a path that holds one is split. */
class PsTable implements ProcessTable {
  constructor(private readonly env: Environment) {}

  async list(): Promise<Process[]> {
    const lines = await this.output('ps', ['xww', '-o', 'pid=,command=']);
    if (lines.length === 0) throw new Error('ps listed no processes');
    return lines.map((line) => {
      const [pid, ...argv] = line.trim().split(/\s+/);
      return { pid: Number(pid), argv };
    });
  }

  async variables(pid: number, names: readonly string[]): Promise<Environment | null> {
    const [line] = await this.output('ps', ['eww', '-o', 'command=', '-p', String(pid)]);
    const entries = line?.split(/ (?=\w+=)/).slice(1) ?? [];
    return entries.length > 0 ? pick(entries, names) : null;
  }

  tree(): Map<number, Kin> {
    return new Map();
  }

  startTimeOf(): null {
    return null;
  }

  async startStampOf(pid: number): Promise<string | null> {
    const env = { ...this.env, LC_ALL: 'C', TZ: 'UTC' };
    const lines = await this.output('ps', ['-o', 'lstart=', '-p', String(pid)], env).catch(
      () => [],
    );
    return lines[0]?.trim() ?? null;
  }

  argvOf(): null {
    return null;
  }

  cwdOf(): null {
    return null;
  }

  async loopbackAddresses(pid: number): Promise<string[]> {
    const lines = await this.output('lsof', [
      '-w',
      '-nP',
      '-a',
      '-p',
      String(pid),
      '-iTCP',
      '-sTCP:LISTEN',
      '-Fn',
    ]);
    return lines.flatMap(
      (line) =>
        /^n((?:127\.0\.0\.1|\[::1\]|\*):\d+)$/.exec(line)?.[1]?.replace('*', '127.0.0.1') ?? [],
    );
  }

  private async output(name: string, args: readonly string[], env = this.env): Promise<string[]> {
    const { stdout } = await runSystemTool(name, args, { env, timeoutMs: 10_000 });
    return stdout.split('\n').filter((line) => line !== '');
  }
}

function pick(entries: readonly string[], names: readonly string[]): Environment {
  return Object.fromEntries(
    names.map((name) => [
      name,
      entries.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1),
    ]),
  );
}
