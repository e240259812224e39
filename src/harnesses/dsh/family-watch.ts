import { dirname } from 'node:path';
import { pathsIn } from '../../system/files';
import type { Machine } from '../../system/machine';
import { pacer } from '../../system/pace';
import { Session } from '../kit/session';
import { FORMAT, type DshSession } from './format';
import { hasOutcome } from './observe';

const POLL_MS = 250;
/** Longer than dsh's log trails what it does, with the step from one turn to the next. */
const QUIET_MS = 1000;
/** How long to wait for a turn that the logs say is due. Some mail wakes nobody, so it may never come. */
const DUE_MS = 10_000;
/** Some filesystems round a file's time down by up to this. */
const TIME_GRAIN_MS = 2000;

/**
 * Follows a session and its descendants through their logs, as ACP tells nothing of children.
 * It reads them by itself, because a command that is waiting does not poll.
 */
export class FamilyWatch {
  /** The sessions beside the root, where dsh puts its children, by folder. */
  private readonly siblings = new Map<string, DshSession>();
  private readonly root: DshSession;
  /** Only what is written from here on counts: an open turn from before is a dead child's. */
  private readonly since = Date.now();

  constructor(
    folder: string,
    private readonly machine: Machine,
  ) {
    this.root = new Session(folder, FORMAT, this.machine.log);
    this.siblings.set(folder, this.root);
  }

  /** Resolves once no member has a turn open or due. Rejects when `signal` is aborted. */
  async untilIdle(signal: AbortSignal): Promise<void> {
    let family: DshSession[] = [];
    let [progress, quietSince] = ['', 0];
    for (;;) {
      const working = family.filter(({ fold, problem }) => fold.turnOpen && !problem);
      // A project may have thousands of sessions, so they are searched only when the end seems near.
      await this.read(working.length > 0 ? working : this.list());
      signal.throwIfAborted();
      family = this.members();
      const latest = family.map(({ fold }) => fold.nextSeq).join();
      if (working.length > 0 || latest !== progress)
        [progress, quietSince] = [latest, this.machine.clock.elapsed()];
      if (this.machine.clock.elapsed() - quietSince >= (isTurnDue(family) ? DUE_MS : QUIET_MS))
        return;
      await this.machine.clock.sleep(POLL_MS);
    }
  }

  private list(): DshSession[] {
    for (const folder of pathsIn(dirname(this.root.path))) {
      if (this.siblings.has(folder)) continue;
      this.siblings.set(folder, new Session(folder, FORMAT, this.machine.log));
    }
    return [...this.siblings.values()];
  }

  private async read(sessions: readonly DshSession[]): Promise<void> {
    const pace = pacer();
    for (const session of sessions) {
      const changed = session.hasChanged();
      if (changed && (session === this.root || session.modifiedAt >= this.since - TIME_GRAIN_MS))
        await session.readToEnd();
      await pace();
    }
  }

  private members(): DshSession[] {
    const active = [...this.siblings.values()].filter(({ fold }) => fold.changedAt >= this.since);
    const family = new Set([this.root]);
    for (const { id } of family)
      for (const other of active) if (other.fold.parentId === id) family.add(other);
    return [...family];
  }
}

/** Whether mail is waiting, a goal is being pursued, or a parent has yet to hear that its child has ended. */
function isTurnDue(family: readonly DshSession[]): boolean {
  return family.some((session) => {
    const { id, fold } = session;
    const parent = family.find((other) => other.id === session.fold.parentId);
    const unreported = parent && fold.descriptor?.continuable && !hasOutcome(parent.fold, id, fold);
    return fold.queued.length > 0 || fold.goalState.pursued || unreported;
  });
}
