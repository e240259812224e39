/** The sessions that a look at one period leaves unread, since their logs are older. */

import { dirname } from 'node:path';
import type { Fold } from './format';
import { MultiMap } from './maps';
import type { Session } from './session';

export class SkippedSessions<F extends Fold> {
  /** The id that each one's path gives. Reading a log can change a session's own. */
  private readonly ids = new Map<Session<F>, string>();
  private readonly byId = new MultiMap<string, Session<F>>();

  constructor(private readonly since = 0) {}

  get size(): number {
    return this.ids.size;
  }

  all(): Session<F>[] {
    return [...this.ids.keys()];
  }

  /** Takes in a session if it is old, and returns whether it did. */
  addIfOld(session: Session<F>): boolean {
    if (!this.isOld(session)) return false;
    this.ids.set(session, session.id);
    this.byId.add(session.id, session);
    return true;
  }

  /** Whether it was skipped and has not been written since. A change of owner or mode is no write. */
  stillSkips(session: Session<F>): boolean {
    return this.ids.has(session) && this.isOld(session);
  }

  delete(session: Session<F>): void {
    this.byId.delete(this.ids.get(session) ?? '', session);
    this.ids.delete(session);
  }

  /** Gives up the sessions with this id, so that they can be read. */
  take(id: string): Session<F>[] {
    const sessions = [...this.byId.get(id)];
    for (const session of sessions) this.delete(session);
    return sessions;
  }

  /** The ids of those that are in `live`, or are subagents that one of them holds. */
  idsAtWork(live: readonly Session<F>[]): string[] {
    const ids = new Set(live.map(({ id }) => id));
    const folders = new Set(
      live.flatMap(({ path, format }) => format.subagentFolders?.(path) ?? []),
    );
    return [...this.ids].flatMap(([{ path }, id]) =>
      ids.has(id) || folders.has(dirname(path)) ? id : [],
    );
  }

  /** One with no date is not old, since reading it will say what is wrong with it. */
  private isOld({ modifiedAt }: Session<F>): boolean {
    return modifiedAt > 0 && modifiedAt < this.since;
  }
}
