/** Searches every transcript of a fleet, newest first, with no index and no poll. */

import { setTimeout as sleep } from 'node:timers/promises';
import { errorMessage } from '../../system/errors';
import { pacer } from '../../system/pace';
import type { Hit, Query, Searchable } from '../model/search';
import type { SourceStatus } from '../model/vocabulary';
import type { AgentRef, Fleet } from '../monitor/fleet';
import { leftOutBecause } from '../wording/sources';

/** A search across the fleet ends after this many matches. */
export const MATCH_LIMIT = 1000;
/** A server gets this long to list its agents. After that the search begins, and takes them in later. */
const SERVER_PATIENCE_MS = 400;
const PROGRESS_GAP_MS = 100;

export interface Match extends Hit, AgentRef {
  harness: string | null;
  name: string;
  /** What matches are ordered by: the entry's time, or that of its transcript's last change. */
  at: number;
}

/** Something that could not be searched. */
export interface Unsearched {
  source: string;
  /** All of the source was missed, and the person asked for it by name. */
  isNamedSource: boolean;
  reason: string;
}

/** What has happened since the last step. */
export interface SearchStep {
  matches: Match[];
  unsearched: Unsearched[];
  /** How many transcripts have been searched, of how many. */
  done: number;
  total: number;
  /** There are more matches than the limit, so no more follow. */
  limited: boolean;
}

export interface SearchRequest extends Query {
  /** Confines the search to one source. */
  source?: string;
}

/** Opens the sources of `fleet`, which must be one that nothing polls. */
export async function* search(fleet: Fleet, request: SearchRequest): AsyncGenerator<SearchStep> {
  fleet.discover();
  const { limit } = request;
  // The one extra match tells whether the limit has cut anything off.
  const queue = new Queue(fleet, { ...request, limit: limit + 1 });
  /** Newest first. Each waits until no transcript that is left can have a newer match. */
  let held: Match[] = [];
  let [done, given, steppedAt] = [0, 0, performance.now()];
  const pace = pacer();
  await queue.start();
  for (let isOver = false; !isOver;) {
    const next = await queue.take();
    if (next) {
      const room = limit + 1 - given;
      const found = await queue.matchesIn(next, held[room - 1]?.at ?? request.since);
      if (found.length > 0) held = [...held, ...found].sort((a, b) => b.at - a.at).slice(0, room);
      done++;
    }
    const waiting = held.findIndex(({ at }) => at < queue.newestLeft);
    const ready = held.splice(0, waiting === -1 ? held.length : waiting);
    const matches = ready.slice(0, limit - given);
    given += ready.length;
    const limited = given > limit;
    isOver = limited || !next;
    if (isOver || matches.length > 0 || performance.now() - steppedAt > PROGRESS_GAP_MS) {
      const unsearched = queue.unsearched.splice(0);
      yield { matches, unsearched, done, total: done + queue.length, limited };
      steppedAt = performance.now();
    }
    await pace();
  }
  const unsearched = await queue.awaitLatecomers();
  if (unsearched.length > 0)
    yield { matches: [], unsearched, done, total: done + queue.length, limited: true };
}

interface Queued {
  status: SourceStatus;
  transcript: Searchable;
}

/** The transcripts that are left to search, and what has turned out to be unreadable. */
class Queue {
  readonly unsearched: Unsearched[] = [];
  /** Oldest first. */
  private queued: Queued[] = [];
  private readonly listings = new Map<SourceStatus, Promise<unknown>>();

  constructor(
    private readonly fleet: Fleet,
    private readonly request: SearchRequest,
  ) {}

  get length(): number {
    return this.queued.length;
  }

  get newestLeft(): number {
    return this.queued.at(-1)?.transcript.changedAt ?? -Infinity;
  }

  async start(): Promise<void> {
    const { source } = this.request;
    for (const status of this.fleet.sources()) {
      if (status.location !== (source ?? status.location)) continue;
      const listing = this.list(status).finally(() => this.listings.delete(status));
      this.listings.set(status, listing);
    }
    const patience = sleep(SERVER_PATIENCE_MS, null, { ref: false });
    await Promise.all(
      [...this.listings].map(([{ remote }, listing]) =>
        remote ? Promise.race([listing, patience]) : listing,
      ),
    );
  }

  /** Returns the one that changed last, or undefined once none is left or still to come. */
  async take(): Promise<Queued | undefined> {
    while (this.queued.length === 0 && this.listings.size > 0)
      await Promise.race(this.listings.values());
    return this.queued.pop();
  }

  /** Names the servers that had not answered when the limit ended the search. */
  async awaitLatecomers(): Promise<Unsearched[]> {
    const late = [...this.listings.keys()].map(({ location }) => location);
    await Promise.all(this.listings.values());
    const answered = late.filter((one) => !this.unsearched.some(({ source }) => source === one));
    return [
      ...this.unsearched,
      ...answered.map((source) => ({
        source,
        isNamedSource: false,
        reason: `${source} answered only after the limit was reached.`,
      })),
    ];
  }

  async matchesIn({ status, transcript }: Queued, since: number): Promise<Match[]> {
    const { changedAt } = transcript;
    const { location: source, harness } = status;
    const { id, name, hits, problem } = await transcript.find(since);
    if (id !== (this.request.id ?? id)) return [];
    if (problem !== null) this.unsearched.push({ source, isNamedSource: false, reason: problem });
    return hits.map((hit) => {
      const at = Math.min(hit.time ?? changedAt, changedAt);
      return { ...hit, harness, source, id, name, at };
    });
  }

  private async list(status: SourceStatus): Promise<void> {
    const { location: source, named, problem } = status;
    try {
      if (problem !== null) throw new Error(problem);
      const { transcripts, gap } = await this.fleet.source(source).history.searchable(this.request);
      if (gap !== null) this.unsearched.push({ source, isNamedSource: false, reason: gap });
      this.queued = [
        ...this.queued,
        ...transcripts.map((transcript) => ({ status, transcript })),
      ].sort((a, b) => a.transcript.changedAt - b.transcript.changedAt);
    } catch (error) {
      const reason = `${source} ${leftOutBecause(status, errorMessage(error))}.`;
      this.unsearched.push({ source, isNamedSource: named, reason });
    }
  }
}
