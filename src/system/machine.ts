import { systemClock, type Clock } from './clock';
import { lockProbeFor } from './locks';
import type { LockProbe } from './locks/probe';
import type { Environment } from './paths';

/** The surroundings that the fleet and its harnesses share. */
export interface Machine {
  env: Environment;
  clock: Clock;
  locks: LockProbe;
}

export function thisMachine(): Machine {
  const env = { ...process.env };
  return { env, clock: systemClock, locks: lockProbeFor(process.platform, env, systemClock) };
}
