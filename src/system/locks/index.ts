import type { Clock } from '../clock';
import type { Environment } from '../paths';
import { LinuxLocks, runningKernel } from './linux';
import { LsofLocks } from './lsof';
import { LockTargets, allUnknown, type LockProbe } from './probe';

export function lockProbeFor(platform: string, env: Environment, clock: Clock): LockProbe {
  if (platform === 'linux') return new LinuxLocks(runningKernel, clock);
  if (platform === 'darwin') return new LsofLocks(env, clock);
  return {
    method: 'none',
    track: (folder) => new LockTargets(folder),
    untrack: () => undefined,
    check: () => Promise.resolve(allUnknown(`locks cannot be inspected on ${platform}`)),
  };
}
