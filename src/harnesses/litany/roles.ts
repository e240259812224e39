import { errorMessage } from '../../system/errors';
import type { Git } from '../../system/git';
import type { Log } from '../../system/log';
import { AGENT_REFS } from './ref-listing';

const HOUSEKEEPING_ROLES = new Set(['titler', 'compactor', 'verifier']);

/** What an agent's dispatch commit says of it. */
export interface Role {
  name: string;
  /** The engine dispatched it for its own upkeep. */
  housekeeping: boolean;
  /** The commit that it forked from. */
  forkPoint: string;
}

/** The roles of children. Walking history is slow, so each is looked up once, and only on request. */
export class Roles {
  private readonly known = new Map<string, Role>();

  constructor(
    private readonly git: Git,
    private readonly log: Log,
  ) {}

  of(id: string): Role | undefined {
    return this.known.get(id);
  }

  /** Looks up those that are not known yet, with one git process. */
  async load(ids: readonly string[]): Promise<void> {
    const wanted = new Set(ids.filter((id) => !this.known.has(id)));
    if (wanted.size === 0) return;
    const format = '--format=%P%x09%s%x09%(trailers:key=Procedure,valueonly,separator=%x2C)';
    // One corrupt commit fails the whole walk. An agent with no known role is then judged as a
    // worker.
    const lines = await this.git
      .lines(
        ['rev-list', '--grep=^dispatch: ', format, '--ignore-missing', '--stdin'],
        [...wanted].map((id) => AGENT_REFS + id),
      )
      .catch((error: unknown) => {
        this.log.warn(`children's roles cannot be read: ${errorMessage(error)}`);
        return [];
      });
    for (const line of lines) {
      const [, forkPoint = '', name = '', id = '', procedure] =
        /^(\w*)\tdispatch: (\S+) \[(\S+)\]\t(.*)$/.exec(line) ?? [];
      if (!wanted.delete(id)) continue;
      const housekeeping = procedure !== '' || HOUSEKEEPING_ROLES.has(name);
      this.known.set(id, { name, housekeeping, forkPoint });
    }
  }

  forget(id: string): void {
    this.known.delete(id);
  }
}
