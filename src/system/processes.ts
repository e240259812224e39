/** This user's processes: what they run, where they listen, and single variables of theirs. */

import { uptime } from 'node:os';
import { errorCode } from './errors';
import { statOf } from './files';
import type { Environment } from './paths';
import { descriptorsOf, processIds, readProcessFile, readProcessLink } from './procfs';
import { PsTable } from './tables/ps';
import { pickVariables, type Kin, type Process, type ProcessTable } from './tables/table';
import { WindowsTable } from './tables/windows';

export type { Kin, Process, ProcessTable };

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
  if (platform === 'linux') return new ProcTable();
  return platform === 'win32' ? new WindowsTable(env) : new PsTable(env);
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
  readonly canSearch = true;
  readonly isExact = true;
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

  refresh(): Promise<void> {
    return Promise.resolve();
  }

  locate(): Promise<void> {
    return Promise.resolve();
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
    return Promise.resolve(entries ? pickVariables(entries, names) : null);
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
