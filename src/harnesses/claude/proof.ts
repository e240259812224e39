/** Proves whether the process that a file names is the one that runs under that id now. */

import { hostname } from 'node:os';
import { ifReadable } from '../../system/files';
import { asCount, asString, type JsonObject } from '../../system/json';
import { isRunning, type ProcessTable } from '../../system/processes';
import { readProcessLink } from '../../system/procfs';
import { readText } from '../../system/read';

/** `elsewhere` is in another container or on another machine, so that its id means nothing here. */
export type Proof = 'alive' | 'dead' | 'elsewhere' | 'unproven';

/** A start time that is worked out from the machine's uptime can be this far off. */
const START_ERROR_MS = 2000;

/** How Windows counts a start. One that was recorded there in any other way is judged by `writtenAt`. */
const FILETIME = /^1\d{17}$/;

/** The start of its process that an entry records. */
export function stampIn({ procStartFt, procStart }: JsonObject): string | null {
  return (asString(procStartFt) ?? asString(procStart))?.trim() ?? null;
}

/** Judges a registry entry, or the supervisor's lock. `writtenAt` is when its process is known to have run. */
export async function proveProcess(
  entry: JsonObject,
  writtenAt: number | null,
  processes: ProcessTable,
): Promise<Proof> {
  const pid = asCount(entry.pid) ?? 0;
  if (isForeign(asString(entry.pidDomain))) return 'elsewhere';
  if (!isRunning(pid)) return 'dead';
  const recorded = stampIn(entry);
  if (recorded !== null) {
    const stamp = await processes.startStampOf(pid);
    if (stamp === recorded) return 'alive';
    if (stamp === null) return 'unproven';
    if (!FILETIME.test(stamp)) return isCount(stamp) === isCount(recorded) ? 'dead' : 'unproven';
    if (FILETIME.test(recorded)) return compareFiletimes(stamp, recorded);
  }
  await processes.refresh([pid]);
  const startedAt = processes.startTimeOf(pid);
  if (startedAt === null || writtenAt === null) return 'unproven';
  return startedAt <= writtenAt + START_ERROR_MS ? 'alive' : 'dead';
}

function compareFiletimes(stamp: string, recorded: string): Proof {
  // Windows tells the start of another user's process only to the microsecond.
  if (stamp.slice(0, -1) === recorded.slice(0, -1)) return 'alive';
  // An earlier start is that of the id's previous owner, from a reading that is a moment old.
  return stamp > recorded ? 'dead' : 'unproven';
}

/** Linux and Windows count a start in ticks, and macOS gives a date. Only like can be compared with like. */
function isCount(stamp: string): boolean {
  return /^\d+$/.test(stamp);
}

/** A Mac records only `darwin`, so one cannot be told from another. */
function isForeign(domain: string | null): boolean {
  if (domain === null) return false;
  if (process.platform === 'linux') return domain !== ownPidDomain();
  if (process.platform === 'win32' && domain.startsWith('win32:'))
    return domain.toLowerCase() !== `win32:${hostname().toLowerCase()}`;
  return /^(linux|darwin|win32)\b/.test(domain) && !domain.startsWith(process.platform);
}

/** Names this machine and PID namespace, as Claude Code does on Linux. */
export function ownPidDomain(): string {
  const machineId = ifReadable(() => readText('/etc/machine-id'))?.text.trim() ?? '';
  return `linux:${machineId}:${readProcessLink(process.pid, 'ns/pid') ?? ''}`;
}
