import { basename, isAbsolute, join, resolve } from 'node:path';
import { errorMessage } from '../../system/errors';
import { realPath } from '../../system/files';
import { asObject, asString, type JsonObject } from '../../system/json';
import type { Machine } from '../../system/machine';
import { variable, type Environment } from '../../system/paths';
import { isRunning, type Process } from '../../system/processes';
import { readProcessFile } from '../../system/procfs';
import { runsProgram } from '../kit/programs';
import { callHost } from './host-api';
import { SDK_SESSIONS, defaultHome, type Layout } from './layout';

const ASK_TIMEOUT_MS = 3000;

const DSH =
  /(^|[\\/])(dsh(\.[cm]?js)?|deepseek-harness-sdk-runtime-[\w-]+)$|(@deepseek-ai[\\/]dsh|deepseek-harness[\\/]apps[\\/]cli)[\\/](lib|src)[\\/]bin\.[cm]?[jt]s$/;
/** The runtime that the Python SDK starts, up to 0.1.1. It has no home. */
const SDK_RUNTIME =
  /(^|[\\/])dsh-jsonrpc-agent[\w.-]*$|dsh-sdk-jsonrpc-demo[\\/]lib[\\/](packaged-)?bin\.js$/;

/** A process that may write to a source's sessions. */
interface Writer extends Process {
  /** Its environment names the default home, but a profile can move its sessions anywhere. */
  usesDefaultHome: boolean;
}

/** A web host that answered. It knows only the sessions that it drives itself. */
export interface WebHost {
  pid: number;
  address: string;
  running: ReadonlySet<string>;
}

/** A process that cannot be asked, and so may be driving unseen. */
export interface Uncertainty {
  why: string;
  /** Set for the Python SDK, or a headless run that names no session: each drives only those that it creates. */
  createsOnly: { since: number; cwd: string } | null;
}

/** The dsh processes that this user runs on one source. */
export interface DshProcesses {
  hosts: WebHost[];
  uncertainties: Uncertainty[];
  pids: number[];
}

export const NO_PROCESSES: DshProcesses = { hosts: [], uncertainties: [], pids: [] };

export function pageOf(address: string): string {
  return `http://${address}/`;
}

/**
 * Returns a number that changes whenever a process writes, or null where the system does not tell.
 * Writes of eight bytes leave it the same, since Node wakes itself with those even when it is idle.
 */
export function writeMarkOf(pid: number): number | null {
  const counts = /^wchar: (\d+)$.*^syscw: (\d+)$/ms.exec(readProcessFile(pid, 'io') ?? '');
  return counts && Number(counts[1]) - 8 * Number(counts[2]);
}

export function isDsh(argv: readonly string[]): boolean {
  return runs(DSH, argv);
}

/** A desktop app brings a runtime of its own, under any name. */
function runs(pattern: RegExp, argv: readonly string[]): boolean {
  const isScript = (arg: string, at: number): boolean =>
    isAbsolute(arg) && pattern.test(arg) && /^(web$|--profile)/.test(argv[at + 1] ?? '');
  return runsProgram(pattern, argv) || argv.some(isScript);
}

export async function findProcesses(
  layout: Layout,
  { processes, env: ownEnv }: Machine,
  fresh: boolean,
): Promise<Writer[]> {
  const found: Writer[] = [];
  // Such a system shows no lock either, which already leaves every open turn uncertain.
  if (!processes.canSearch) return found;
  const sessions = realPath(layout.sessions);
  for (const { pid, argv } of await processes.list(fresh)) {
    const sdk = runs(SDK_RUNTIME, argv);
    if (!sdk && !isDsh(argv)) continue;
    const env = await processes.variables(pid, ['DSH_HOME', 'DSH_SESSION_ROOT', 'HOME']);
    const folder = env && sessionsOf(env, sdk);
    await processes.locate([pid], false);
    const cwd = processes.cwdOf(pid);
    const leadsTo = (path: string, target: string): boolean =>
      cwd === null && !isAbsolute(path)
        ? basename(path) === basename(target)
        : realPath(resolve(cwd ?? '', path)) === target;
    // One whose environment cannot be read could be writing anywhere.
    if (folder === null ? isRunning(pid) : leadsTo(folder, sessions))
      found.push({ pid, argv, usesDefaultHome: false });
    else if (folder !== null && layout.home === null) {
      const usual = realPath(join(defaultHome(ownEnv), 'sessions'));
      if (leadsTo(folder, usual)) found.push({ pid, argv, usesDefaultHome: true });
    }
  }
  return found;
}

/** Returns where a process keeps its sessions, perhaps relative to its working folder. */
function sessionsOf(env: Environment, sdk: boolean): string {
  if (sdk) return variable(env, 'DSH_SESSION_ROOT') ?? SDK_SESSIONS;
  const given = variable(env, 'DSH_HOME');
  return join(given && !given.startsWith('~') ? given : defaultHome(env), 'sessions');
}

/** Finds a source's dsh processes afresh, and asks each which sessions it runs. */
export async function askProcesses(layout: Layout, machine: Machine): Promise<DshProcesses> {
  try {
    const found = await findProcesses(layout, machine, true);
    const answers = (await Promise.all(found.map((process) => ask(process, machine)))).flat();
    return {
      hosts: answers.filter((answer) => 'address' in answer),
      uncertainties: answers.filter((answer) => 'why' in answer),
      pids: found.map(({ pid }) => pid),
    };
  } catch (error) {
    const why = `the processes on this machine cannot be listed (${errorMessage(error)})`;
    return { ...NO_PROCESSES, uncertainties: [{ why, createsOnly: null }] };
  }
}

export async function listSessions(address: string): Promise<JsonObject[]> {
  const { items } = await callHost(address, 'session.list', {}, { timeoutMs: ASK_TIMEOUT_MS });
  if (!Array.isArray(items)) throw new Error('its answer was not understood');
  return items.map(asObject);
}

/** Asks a process which sessions it runs. One that gives no answer is left out if it has ended, or uses another home. */
async function ask(
  { pid, argv, usesDefaultHome }: Writer,
  { processes }: Machine,
): Promise<WebHost | Uncertainty | []> {
  let reason = 'it listens on no loopback port';
  for (const address of await processes.loopbackAddresses(pid)) {
    try {
      const rows = await listSessions(address);
      return {
        pid,
        address,
        running: new Set(
          rows.flatMap(({ running, sessionId }) =>
            running === true ? (asString(sessionId) ?? []) : [],
          ),
        ),
      };
    } catch (error) {
      reason = errorMessage(error);
    }
  }
  if (usesDefaultHome || !isRunning(pid)) return [];
  const [start, cwd] = [processes.startTimeOf(pid), processes.cwdOf(pid)];
  const sdk = runs(SDK_RUNTIME, argv);
  const headless = /--profile[ =]headless/.test(argv.join(' '));
  const createsOnly = sdk || (headless && !argv.some((arg) => arg.startsWith('--session-id')));
  return {
    why: sdk
      ? `process ${pid} of dsh's Python SDK uses this folder and cannot be asked`
      : `dsh process ${pid} uses this home and cannot be asked (${reason})`,
    createsOnly:
      createsOnly && start !== null && cwd !== null
        ? { since: Math.floor(start / 1000) * 1000, cwd }
        : null,
  };
}
