import { basename, isAbsolute, resolve } from 'node:path';
import { errorMessage } from '../../system/errors';
import { realPath } from '../../system/files';
import { asObject, type JsonObject } from '../../system/json';
import type { Machine } from '../../system/machine';
import { variable } from '../../system/paths';
import { isRunning, type Process } from '../../system/processes';
import { callHost } from './host-api';
import { defaultHome } from './places';

const ASK_TIMEOUT_MS = 3000;

/** A web host that answered. It knows only the sessions that it drives itself. */
export interface Host {
  pid: number;
  address: string;
  running: ReadonlySet<unknown>;
}

/** Something may be driving unseen. */
export interface Doubt {
  why: string;
  /** Set for a headless run that names no session, and so can drive only those that it creates. */
  creator: { since: number; cwd: string } | null;
}

/** The dsh processes that this user runs on one home. */
export interface Census {
  hosts: Host[];
  doubts: Doubt[];
  pids: number[];
}

export const NOBODY: Census = { hosts: [], doubts: [], pids: [] };

export function pageOf(address: string): string {
  return `http://${address}/`;
}

/** Its own executable, or its script under some runtime; not an editor or grep that names it. */
export function isDsh([program = '', ...args]: readonly string[]): boolean {
  const names = (path: string): boolean =>
    /^dsh(\.[cm]?js)?$/.test(basename(path)) ||
    /(@deepseek-ai[\\/]dsh|deepseek-harness[\\/]apps[\\/]cli)[\\/](lib|src)[\\/]bin\.[cm]?[jt]s$/.test(
      path,
    );
  if (names(program)) return true;
  // A desktop app brings a runtime of its own, under any name.
  if (
    args.some(
      (arg, index) =>
        isAbsolute(arg) && names(arg) && /^(web$|--profile)/.test(args[index + 1] ?? ''),
    )
  )
    return true;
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
): Promise<Process[]> {
  const found: Process[] = [];
  for (const { pid, argv } of await processes.list(fresh)) {
    if (!isDsh(argv)) continue;
    const env = await processes.variables(pid, ['DSH_HOME', 'HOME']);
    const given = env && variable(env, 'DSH_HOME');
    const itsHome =
      given && !given.startsWith('~')
        ? resolve(processes.folderOf(pid) ?? '', given)
        : env && defaultHome(env);
    // One whose home cannot be learned could be on this one.
    if (itsHome === null ? isRunning(pid) : realPath(itsHome) === home) found.push({ pid, argv });
  }
  return found;
}

export async function takeCensus(home: string, machine: Machine): Promise<Census> {
  try {
    const found = await findProcesses(home, machine, true);
    const answers = (await Promise.all(found.map((process) => ask(process, machine)))).flat();
    return {
      hosts: answers.filter((answer) => 'address' in answer),
      doubts: answers.filter((answer) => 'why' in answer),
      pids: found.map(({ pid }) => pid),
    };
  } catch (error) {
    const why = `the processes on this machine cannot be listed (${errorMessage(error)})`;
    return { ...NOBODY, doubts: [{ why, creator: null }] };
  }
}

export async function listSessions(address: string): Promise<JsonObject[]> {
  const { items } = await callHost(address, 'session.list', {}, { timeoutMs: ASK_TIMEOUT_MS });
  if (!Array.isArray(items)) throw new Error('its answer was not understood');
  return items.map(asObject);
}

/** Nothing if the process has ended meanwhile. */
async function ask({ pid, argv }: Process, { processes }: Machine): Promise<Host | Doubt | []> {
  let reason = 'it listens on no loopback port';
  for (const address of await processes.loopbackAddresses(pid)) {
    try {
      const rows = await listSessions(address);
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
  if (!isRunning(pid)) return [];
  const [start, cwd] = [processes.startOf(pid), processes.folderOf(pid)];
  const createsOnly =
    /--profile[ =]headless/.test(argv.join(' ')) &&
    !argv.some((arg) => arg.startsWith('--session-id'));
  return {
    why: `dsh process ${pid} uses this home and cannot be asked (${reason})`,
    creator:
      createsOnly && start !== null && cwd !== null
        ? { since: Math.floor(start / 1000) * 1000, cwd }
        : null,
  };
}
