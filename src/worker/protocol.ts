/** The calls between the extension host and the thread that does all the reading. */

import type { AgentRef, FleetUpdate } from '../core/fleet';
import type { LogView } from '../core/harness';
import type { Outcome, RevivalRequest } from '../core/revival';
import type { Settings } from '../core/settings';

export interface WorkerCalls {
  configure(settings: Settings): void;
  refresh(): void;
  log(agent: AgentRef): Promise<LogView>;
  revive(request: RevivalRequest): Promise<Outcome>;
}

export interface HostCalls {
  update(update: FleetUpdate): void;
}
