/**
 * Follows background subagents across `/clear` and `/resume`. Their process goes on with them under
 * another session id, and the transcripts that they leave behind look dead.
 */

import type { Catalogue } from '../kit/catalogue';
import { MultiMap } from '../kit/maps';
import type { Lookup } from '../kit/poller';
import type { SessionFold } from './fold';
import { partsOf } from './layout';
import type { Holder, Registry } from './registry';

/** The last write to a cleared session and the first to the next are this close. */
const CLEAR_MS = 2000;

export class Handovers {
  /** The ids of each subagent's transcripts, by its agent id. */
  private readonly transcripts = new MultiMap<string | null, string>();
  /** The process that was last seen with each session. */
  private readonly lastHolders = new Map<string, Holder>();

  constructor(
    private readonly catalogue: Catalogue<SessionFold>,
    private readonly registry: Registry,
  ) {}

  /** Notes that a transcript has changed or gone, and returns the others of the same subagent. */
  note(id: string): string[] {
    const { agent } = partsOf(id);
    if (agent !== null && this.catalogue.get(id)) this.transcripts.add(agent, id);
    else this.transcripts.delete(agent, id);
    return [...this.transcripts.get(agent)].filter((other) => other !== id);
  }

  /** Whether a subagent has since written under another session. */
  hasMoved({ id, changedAt }: SessionFold): boolean {
    return [...this.transcripts.get(partsOf(id).agent)].some(
      (other) => (this.catalogue.get(other)?.fold.changedAt ?? 0) > changedAt,
    );
  }

  /** Notes which process has each session now, and forgets those with neither a log nor that process. */
  noteHolders(): void {
    const pids = new Set<number>();
    for (const [id, { holders }] of this.registry.holds) {
      if (holders[0]) this.lastHolders.set(id, holders[0]);
      for (const { pid } of holders) pids.add(pid);
    }
    for (const [id, { pid }] of this.lastHolders)
      if (!pids.has(pid) && !this.catalogue.get(id)) this.lastHolders.delete(id);
  }

  /** Returns the live process that has left a subagent's session. A killed one would have left its entry. */
  heirOf(child: SessionFold, rootId: string, lookup: Lookup<SessionFold>): Holder | undefined {
    const last = this.lastHolders.get(rootId);
    const leftAt = this.catalogue.get(rootId)?.modifiedAt ?? NaN;
    for (const [id, { holders }] of this.registry.holds)
      for (const holder of holders.filter(({ startedAt }) => startedAt <= child.changedAt)) {
        const clearedAt = lookup(id)?.fold.clearedAt ?? NaN;
        const wasSeen = holder.pid === last?.pid && holder.startedAt === last.startedAt;
        const hasLeft = wasSeen || Math.abs(clearedAt - leftAt) <= CLEAR_MS;
        if (hasLeft && holder.startedAt > this.registry.lastStartOf(rootId)) return holder;
      }
    return undefined;
  }
}
