import { cleanText } from '../../core/model/search';
import { errorMessage } from '../../system/errors';
import type { HistoryClient } from '../../worker/history/client';
import type { Found, Subject } from './protocol';

/** Find reaches this many matching entries, the newest first. */
const FIND_LIMIT = 10_000;

/** Answers the page's Find from the whole transcript, in the history thread. */
export class Finder {
  private running = new AbortController();

  constructor(private readonly history: HistoryClient) {}

  cancel(): void {
    this.running.abort();
  }

  /** Resolves to null if the text is blank, or if it was cancelled, as the next call does. */
  async find({ source, id }: Subject, typed: string): Promise<Found | null> {
    this.cancel();
    if (typed.trim() === '') return null;
    const { signal } = (this.running = new AbortController());
    const found: Found = { typed, hits: [], limited: false, problem: null };
    try {
      const request = { source, id, text: cleanText(typed), since: -Infinity, limit: FIND_LIMIT };
      for await (const step of this.history.run('search', request, signal)) {
        for (const { entry, call, excerpt } of step.matches)
          if (entry !== null) found.hits.push({ entry, call, excerpt });
        found.limited = step.limited;
        found.problem ??= step.unsearched[0]?.reason ?? null;
      }
    } catch (error) {
      found.problem = errorMessage(error);
    }
    found.hits.sort((a, b) => Number(a.entry) - Number(b.entry));
    return signal.aborted ? null : found;
  }
}
