import { sep } from 'node:path';

/** Where one agent's files are. */
export class AgentPaths {
  constructor(
    readonly workspace: string,
    readonly id: string,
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

  get driverLog(): string {
    return `${this.steps}${sep}driver.log`;
  }

  /** Not `join`, whose normalising adds up over ten thousand agents. */
  private under(folder: string): string {
    return `${this.workspace}${sep}${folder}${sep}${this.id}`;
  }
}

/** An id is its parent's with two more tokens. */
export function parentIdOf(id: string): string | null {
  const tokens = id.split('-');
  return tokens.length > 2 ? tokens.slice(0, -2).join('-') : null;
}
