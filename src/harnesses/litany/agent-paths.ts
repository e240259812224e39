import { join, sep } from 'node:path';
import { fileNameFor } from '../../system/claim';
import { stateDirectory, type Environment } from '../../system/paths';

/** Where one agent's files are. */
export class AgentPaths {
  constructor(
    readonly workspace: string,
    readonly id: string,
    private readonly resumeLogs: string,
  ) {}

  get worktree(): string {
    return this.under('agents');
  }

  /** The directory is also the driver's lock. */
  get inbox(): string {
    return this.under('inbox');
  }

  get steps(): string {
    return this.under('steps');
  }

  step(name: string): string {
    return `${this.steps}${sep}${name}`;
  }

  get driverLog(): string {
    return `${this.steps}${sep}driver.log`;
  }

  /** The stderr of the drivers that we start with `advance`, which the engine logs nowhere. */
  get resumeLog(): string {
    return `${this.resumeLogs}${sep}${this.id}.log`;
  }

  /** Builds the path without `join`, whose normalising is slow over ten thousand agents. */
  private under(folder: string): string {
    return `${this.workspace}${sep}${folder}${sep}${this.id}`;
  }
}

/**
 * Returns the folder for a workspace's resume logs. It is Foundling's, which never writes in the
 * engine's.
 */
export function resumeLogsOf(workspace: string, env: Environment): string {
  return join(stateDirectory(env), 'litany', fileNameFor(workspace).slice(0, 16));
}

/**
 * Returns the parent's id, or null for a root. A child's id is its parent's plus two dash-separated
 * parts.
 */
export function parentIdOf(id: string): string | null {
  const lastDash = id.lastIndexOf('-');
  const end = lastDash > 0 ? id.lastIndexOf('-', lastDash - 1) : -1;
  return end === -1 ? null : id.slice(0, end);
}
