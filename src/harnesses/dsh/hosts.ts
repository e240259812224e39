import { basename, isAbsolute, join, resolve } from 'node:path';
import { errorMessage } from '../../system/errors';
import { realPath } from '../../system/files';
import { asObject, type JsonObject } from '../../system/json';
import type { Machine } from '../../system/machine';
import { variable, type Environment } from '../../system/paths';
import { isRunning, type Process } from '../../system/processes';
import { callHost } from './host-api';
import { SDK_SESSIONS, defaultHome, type Place } from './places';

const ASK_TIMEOUT_MS = 3000;

const DSH =
  /(^|[\\/])(dsh(\.[cm]?js)?|deepseek-harness-sdk-runtime-[\w-]+)$|(@deepseek-ai[\\/]dsh|deepseek-harness[\\/]apps[\\/]cli)[\\/](lib|src)[\\/]bin\.[cm]?[jt]s$/;
/** The runtime that the Python SDK starts, up to 0.1.1. It has no home. */
const SDK_RUNTIME =
  /(^|[\\/])dsh-jsonrpc-agent[\w.-]*$|dsh-sdk-jsonrpc-demo[\\/]lib[\\/](packaged-)?bin\.js$/;

/** A process that may write to a place. */
interface Writer extends Process {
  /** Its environment names another place, but a profile can move its sessions anywhere. */
  unlikely: boolean;
}

/** A web host that answered. It knows only the sessions that it drives itself. */
export interface Host {
  pid: number;
  address: string;
  running: ReadonlySet<unknown>;
}

/** Something may be driving unseen. */
export interface Doubt {
  why: string;
  /** Set for the Python SDK, or a headless run that names no session: each drives only those that it creates. */
  creator: { since: number; cwd: string } | null;
}

/** The dsh processes that this user runs on one place. */
export interface Census {
  hosts: Host[];
  doubts: Doubt[];
  pids: number[];
}

export const NOBODY: Census = { hosts: [], doubts: [], pids: [] };

export function pageOf(address: string): string {
  return `http://${address}/`;
}

export function isDsh(argv: readonly string[]): boolean {
  return runs(DSH, argv);
}

/** By its own executable, or its script under some runtime; not an editor or grep that names it. */
function runs(pattern: RegExp, [program = '', ...args]: readonly string[]): boolean {
  const names = (path: string): boolean => pattern.test(path);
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
  place: Place,
  { processes, env: ownEnv }: Machine,
  fresh: boolean,
): Promise<Writer[]> {
  const found: Writer[] = [];
  const sessions = realPath(place.sessions);
  for (const { pid, argv } of await processes.list(fresh)) {
    const sdk = runs(SDK_RUNTIME, argv);
    if (!sdk && !isDsh(argv)) continue;
    const env = await processes.variables(pid, ['DSH_HOME', 'DSH_SESSION_ROOT', 'HOME']);
    const folder = env && sessionsOf(env, sdk);
    const cwd = processes.cwdOf(pid);
    const leadsTo = (path: string, target: string): boolean =>
      cwd === null && !isAbsolute(path)
        ? basename(path) === basename(target)
        : realPath(resolve(cwd ?? '', path)) === target;
    // One whose environment cannot be read could be writing anywhere.
    if (folder === null ? isRunning(pid) : leadsTo(folder, sessions))
      found.push({ pid, argv, unlikely: false });
    else if (folder !== null && place.home === null) {
      const usual = realPath(join(defaultHome(ownEnv), 'sessions'));
      if (leadsTo(folder, usual)) found.push({ pid, argv, unlikely: true });
    }
  }
  return found;
}

/** Where a process keeps its sessions, perhaps relative to its working folder. */
function sessionsOf(env: Environment, sdk: boolean): string {
  if (sdk) return variable(env, 'DSH_SESSION_ROOT') ?? SDK_SESSIONS;
  const given = variable(env, 'DSH_HOME');
  return join(given && !given.startsWith('~') ? given : defaultHome(env), 'sessions');
}

export async function takeCensus(place: Place, machine: Machine): Promise<Census> {
  try {
    const found = await findProcesses(place, machine, true);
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

/** Nothing if it gives no answer and has ended meanwhile, or is unlikely to write here. */
async function ask(
  { pid, argv, unlikely }: Writer,
  { processes }: Machine,
): Promise<Host | Doubt | []> {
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
  if (unlikely || !isRunning(pid)) return [];
  const [start, cwd] = [processes.startTimeOf(pid), processes.cwdOf(pid)];
  const sdk = runs(SDK_RUNTIME, argv);
  const headless = /--profile[ =]headless/.test(argv.join(' '));
  const createsOnly = sdk || (headless && !argv.some((arg) => arg.startsWith('--session-id')));
  return {
    why: sdk
      ? `process ${pid} of dsh's Python SDK uses this folder and cannot be asked`
      : `dsh process ${pid} uses this home and cannot be asked (${reason})`,
    creator:
      createsOnly && start !== null && cwd !== null
        ? { since: Math.floor(start / 1000) * 1000, cwd }
        : null,
  };
}
