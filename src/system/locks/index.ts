import type { Clock } from '../clock';
import { NO_LOG, eachLineOnce, type Log } from '../log';
import type { Environment } from '../paths';
import { LinuxLocks, runningKernel } from './linux';
import { LsofLocks } from './lsof';
import { LockTargets, allUnknown, type LockProbe } from './probe';

/** Why no lock can be seen on a system that has no way to inspect one. That is a limit, and no fault. */
export const NO_LOCKS = 'this system does not show which process holds a lock';

export function lockProbeFor(
  platform: string,
  env: Environment,
  clock: Clock,
  log: Log = NO_LOG,
): LockProbe {
  if (platform === 'linux') return new LinuxLocks(runningKernel, clock, eachLineOnce(log));
  if (platform === 'darwin') return new LsofLocks(env, clock, eachLineOnce(log));
  log.info(`Locks cannot be inspected on ${platform}.`);
  return {
    method: 'none',
    track: (folder) => new LockTargets(folder),
    untrack: () => undefined,
    check: () => Promise.resolve(allUnknown(NO_LOCKS)),
  };
}
