import { basename, resolve } from 'node:path';
import { errorMessage } from '../../system/errors';
import { realPath } from '../../system/files';
import { asArray, asObject } from '../../system/json';
import type { Machine } from '../../system/machine';
import { variable } from '../../system/paths';
import { isRunning } from '../../system/processes';
import { callHost } from './host-api';
import { defaultHome } from './places';

const ASK_TIMEOUT_MS = 3000;

/** A web host that answered. It knows only the sessions that it drives itself. */
export interface Host {
  pid: number;
  address: string;
  running: ReadonlySet<unknown>;
}

/** The dsh processes that this user runs on one home. */
export interface Census {
  hosts: Host[];
  /** Why something may be driving unseen, if something may. */
  doubt: string | null;
  pids: number[];
}

export const NOBODY: Census = { hosts: [], doubt: null, pids: [] };

export function pageOf(address: string): string {
  return `http://${address}/`;
}

/** Its own executable, or its script under a JavaScript runtime; not an editor or grep that names it. */
export function isDsh([program = '', ...args]: readonly string[]): boolean {
  const names = (path: string): boolean =>
    /^dsh(\.[cm]?js)?$/.test(basename(path)) || /[\\/]@deepseek-ai[\\/]dsh[\\/]/.test(path);
  if (names(program)) return true;
  if (!/^(node(js)?[\d.]*|bun|deno|electron)$/i.test(basename(program))) return false;
  // A runtime's own flags may take a value, so the script is one of its first few plain arguments.
  return args
    .filter((arg) => !arg.startsWith('-'))
    .slice(0, args[0]?.startsWith('-') ? 3 : 1)
    .some(names);
}

export async function findProcesses(
  home: string,
  { processes }: Machine,
  fresh: boolean,
): Promise<number[]> {
  const pids: number[] = [];
  for (const { pid, argv } of await processes.list(fresh)) {
    if (!isDsh(argv)) continue;
    const env = await processes.variables(pid, ['DSH_HOME', 'HOME']);
    const given = env && variable(env, 'DSH_HOME');
    const itsHome =
      given && !given.startsWith('~')
        ? resolve(processes.folderOf(pid) ?? '', given)
        : env && defaultHome(env);
    // One whose home cannot be learned could be on this one.
    if (itsHome === null ? isRunning(pid) : realPath(itsHome) === home) pids.push(pid);
  }
  return pids;
}

export async function takeCensus(home: string, machine: Machine): Promise<Census> {
  try {
    const pids = await findProcesses(home, machine, true);
    const answers = await Promise.all(pids.map((pid) => ask(pid, machine)));
    const hosts = answers.filter((answer) => typeof answer === 'object');
    return { hosts, doubt: answers.find((answer) => typeof answer === 'string') ?? null, pids };
  } catch (error) {
    return {
      ...NOBODY,
      doubt: `the processes on this machine cannot be listed (${errorMessage(error)})`,
    };
  }
}

/** A host, or why the process could not be asked, or nothing if it has ended meanwhile. */
async function ask(pid: number, { processes }: Machine): Promise<Host | string | undefined> {
  let reason = 'it listens on no loopback port';
  for (const address of await processes.loopbackAddresses(pid)) {
    try {
      const { items } = await callHost(address, 'session.list', {}, { timeoutMs: ASK_TIMEOUT_MS });
      if (!Array.isArray(items)) throw new Error('its answer was not understood');
      const rows = asArray(items).map(asObject);
      return {
        pid,
        address,
        running: new Set(
          rows.filter(({ running }) => running === true).map(({ sessionId }) => sessionId),
        ),
      };
    } catch (error) {
      reason = errorMessage(error);
    }
  }
  return isRunning(pid)
    ? `dsh process ${pid} uses this home and cannot be asked (${reason})`
    : undefined;
}
