import { uptime } from 'node:os';
import { systemClock, type Clock } from './clock';
import { lockProbeFor } from './locks';
import type { LockProbe } from './locks/probe';
import { NO_LOG, type Log } from './log';
import { withUsualNames, type Environment } from './paths';
import { processTableFor, type ProcessTable } from './processes';
import { readProcessLink } from './procfs';

/** Linux gives the machine's own PID namespace this fixed name. */
const INITIAL_PID_NAMESPACE = 'pid:[4026531836]';

/** The surroundings that the fleet and its harnesses share. */
export interface Machine {
  env: Environment;
  clock: Clock;
  log: Log;
  locks: LockProbe;
  processes: ProcessTable;
  /** When the machine last started, in epoch milliseconds. */
  bootedAt(): number;
  /** Whether this runs in a container, from which the processes outside and their locks cannot be seen. */
  inContainer: boolean;
}

export function thisMachine(log: Log = NO_LOG): Machine {
  // What the editor sets for its own extension host would confuse the programs that a driver runs.
  const env = Object.fromEntries(
    Object.entries(withUsualNames(process.env)).filter(
      ([name]) => !/^(ELECTRON_|VSCODE_)/.test(name),
    ),
  );
  const namespace = readProcessLink(process.pid, 'ns/pid');
  return {
    env,
    log,
    clock: systemClock,
    locks: lockProbeFor(process.platform, env, systemClock, log),
    processes: processTableFor(process.platform, env),
    bootedAt: () => Date.now() - uptime() * 1000,
    inContainer: namespace !== null && namespace !== INITIAL_PID_NAMESPACE,
  };
}
