/** The slow half of a report: what the transcripts and the journal say of a period. */

import { errorMessage } from '../../system/errors';
import type { DeclaredPrices } from '../model/prices';
import type { Reading, Span } from '../model/report';
import type { PastAttempt } from '../model/revival';
import type { Fleet } from '../monitor/fleet';
import { missingSource } from '../wording/report';
import { PriceList } from './price-list';
import { readSpend } from './spend';

const PROGRESS_MS = 200;
/** Calls that are this close, or a small share of the period apart, are one span of work. */
const GAP_MS = 3 * 60_000;
const GAP_SHARE = 1 / 200;

export type ReadingStep = { done: number; total: number } | { reading: Reading };

/** Yields its progress now and then, and the reading last. `fleet` must have read its agents. */
export async function* readPeriod(
  fleet: Fleet,
  journal: { attemptsSince(since: number): PastAttempt[] },
  since: number,
  prices: DeclaredPrices,
): AsyncGenerator<ReadingStep> {
  const readAt = fleet.machine.clock.now();
  const reading: Reading = {
    since,
    readAt,
    spends: new Map(),
    strays: [],
    hidden: [],
    attempts: [],
    // A source can fail here though the editor's monitor reads it.
    problems: fleet.sources().flatMap((source) => (source.problem && missingSource(source)) ?? []),
  };
  const agents = fleet.agents();
  const gapMs = Math.max(GAP_MS, (readAt - since) * GAP_SHARE);
  const query = { since, prices: new PriceList(prices), strays: true };
  let toldAt = performance.now();
  for await (const { agent, spend, times } of readSpend(fleet, agents, query)) {
    if (agent) reading.spends.set(agent.key, { spend, work: spansOf(times, gapMs) });
    else reading.strays.push(spend);
    if (agent?.hidden && times.length > 0) reading.hidden.push(agent);
    if (performance.now() - toldAt < PROGRESS_MS) continue;
    toldAt = performance.now();
    yield { done: reading.spends.size, total: agents.length };
  }
  try {
    reading.attempts = journal.attemptsSince(since);
  } catch (error) {
    reading.problems.push(`Revivals are missing. ${errorMessage(error)}`);
  }
  yield { reading };
}

function spansOf(times: readonly number[], gapMs: number): Span[] {
  const spans: Span[] = [];
  for (const time of times.toSorted((a, b) => a - b)) {
    const last = spans.at(-1);
    if (last && time - last.to <= gapMs) last.to = time;
    else spans.push({ from: time, to: time });
  }
  return spans;
}
