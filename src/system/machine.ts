import { systemClock, type Clock } from './clock';
import { lockProbeFor } from './locks';
import type { LockProbe } from './locks/probe';
import type { Environment } from './paths';
import { processTableFor, type ProcessTable } from './processes';

/** The surroundings that the fleet and its harnesses share. */
export interface Machine {
  env: Environment;
  clock: Clock;
  locks: LockProbe;
  processes: ProcessTable;
}

export function thisMachine(): Machine {
  // What the editor sets for its own extension host would confuse the programs that a driver runs.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(ELECTRON_|VSCODE_)/.test(name)),
  );
  return {
    env,
    clock: systemClock,
    locks: lockProbeFor(process.platform, env, systemClock),
    processes: processTableFor(process.platform, env),
  };
}
