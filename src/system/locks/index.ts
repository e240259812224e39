import type { Clock } from '../clock';
import { NO_LOG, eachLineOnce, type Log } from '../log';
import type { Environment } from '../paths';
import { LinuxLocks, runningKernel } from './linux';
import { LsofLocks } from './lsof';
import { LockTargets, allUnknown, type LockProbe } from './probe';

export function lockProbeFor(
  platform: string,
  env: Environment,
  clock: Clock,
  log: Log = NO_LOG,
): LockProbe {
  if (platform === 'linux') return new LinuxLocks(runningKernel, clock, eachLineOnce(log));
  if (platform === 'darwin') return new LsofLocks(env, clock, eachLineOnce(log));
  const why = `locks cannot be inspected on ${platform}`;
  log.warn(`No driver can be seen: ${why}.`);
  return {
    method: 'none',
    track: (folder) => new LockTargets(folder),
    untrack: () => undefined,
    check: () => Promise.resolve(allUnknown(why)),
  };
}
