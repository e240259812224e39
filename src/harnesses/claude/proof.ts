/** Proves whether the process that a file names is the one that runs under that id now. */

import { ifReadable } from '../../system/files';
import { asCount, asString, type JsonObject } from '../../system/json';
import { isRunning, type ProcessTable } from '../../system/processes';
import { readProcessLink } from '../../system/procfs';
import { readText } from '../../system/read';

/** `elsewhere` is in another container or on another machine, so that its id means nothing here. */
export type Proof = 'alive' | 'dead' | 'elsewhere' | 'unproven';

/** A start time that is worked out from the machine's uptime can be this far off. */
const START_ERROR_MS = 2000;

/** Judges a registry entry, or the supervisor's lock. `writtenAt` is when its process is known to have run. */
export async function proveProcess(
  { pid: named, pidDomain, procStart }: JsonObject,
  writtenAt: number | null,
  processes: ProcessTable,
): Promise<Proof> {
  const pid = asCount(named) ?? 0;
  if (isForeign(asString(pidDomain))) return 'elsewhere';
  if (!isRunning(pid)) return 'dead';
  if (typeof procStart === 'string') {
    const stamp = await processes.startStampOf(pid);
    if (stamp === procStart.trim()) return 'alive';
    return stamp !== null && isCount(stamp) === isCount(procStart) ? 'dead' : 'unproven';
  }
  const startedAt = processes.startTimeOf(pid);
  if (startedAt === null || writtenAt === null) return 'unproven';
  return startedAt <= writtenAt + START_ERROR_MS ? 'alive' : 'dead';
}

/** Linux and Windows count a start in ticks, and macOS gives a date. Only like can be compared with like. */
function isCount(stamp: string): boolean {
  return /^\d+$/.test(stamp);
}

function isForeign(domain: string | null): boolean {
  if (domain === null) return false;
  return process.platform === 'linux' ? domain !== ownPidDomain() : domain.startsWith('linux:');
}

/** Names this machine and PID namespace, as Claude Code does on Linux. */
export function ownPidDomain(): string {
  const machineId = ifReadable(() => readText('/etc/machine-id'))?.text.trim() ?? '';
  return `linux:${machineId}:${readProcessLink(process.pid, 'ns/pid') ?? ''}`;
}
