/**
 * Follows background subagents across `/clear`. Their process goes on with them under a new session
 * id, and the transcripts that they leave behind look dead.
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

  /** Returns the live process that left a session by `/clear`. A killed one would have left its entry. */
  heirOf(rootId: string, lookup: Lookup<SessionFold>): Holder | undefined {
    const leftAt = this.catalogue.get(rootId)?.modifiedAt ?? NaN;
    for (const [id, { holders }] of this.registry.holds) {
      const clearedAt = lookup(id)?.fold.clearedAt ?? NaN;
      if (Math.abs(clearedAt - leftAt) <= CLEAR_MS)
        return holders.find(({ startedAt }) => startedAt > this.registry.lastStartOf(rootId));
    }
    return undefined;
  }
}
