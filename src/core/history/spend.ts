/** Adds up model calls. Each counts once, for the agent that made it. */

import { errorMessage } from '../../system/errors';
import {
  addSpends,
  emptyTally,
  tokensIn,
  type AgentCalls,
  type AgentSpend,
  type CallQuery,
  type ModelCall,
  type Tally,
} from '../model/spend';
import type { Agent } from '../model/vocabulary';
import type { Fleet } from '../monitor/fleet';
import { UNNAMED_MODEL, cannotCount } from '../wording/spend';
import type { PriceList } from './price-list';

export interface SpendQuery {
  /** Calls before this time are left out, and no log that is older is read. */
  since: number;
  prices: PriceList;
  /** Also counts the calls in the fleet's sources that belong to no listed agent, such as warm-ups. */
  strays?: boolean;
}

export interface CountedSpend {
  /** Null for strays. */
  agent: Agent | null;
  spend: AgentSpend;
  /** When its calls were made. */
  times: number[];
}

/** Yields each of `agents` once, as it is read, in no set order. What cannot be read is in its `problems`. */
export async function* readSpend(
  fleet: Fleet,
  agents: readonly Agent[],
  { since, prices, strays = false }: SpendQuery,
): AsyncGenerator<CountedSpend> {
  const seen = new Set<string>();
  const open = fleet.sources().filter(({ location }) => fleet.isOpen(location));
  const bySource = new Map(open.map(({ location }) => [location, new Map<string, Agent>()]));
  for (const agent of agents)
    bySource.set(
      agent.source,
      (bySource.get(agent.source) ?? new Map<string, Agent>()).set(agent.id, agent),
    );
  for (const [source, waiting] of bySource) {
    if (waiting.size === 0 && !strays) continue;
    const query = { ids: [...waiting.keys()], since, strays };
    for await (const { id, calls, problems } of callsIn(fleet, source, query)) {
      const fresh = calls.filter(
        (call) => call.time >= since && seen.size < seen.add(call.id).size,
      );
      const agent = id === null ? null : waiting.get(id);
      if (agent === undefined) continue;
      if (agent) waiting.delete(agent.id);
      await prices.prepare(fresh);
      const times = fresh.filter((call) => tokensIn(call) > 0).map(({ time }) => time);
      yield { agent, spend: spendOf(fresh, prices, problems), times };
    }
  }
}

/** A source's calls, with an item for every agent that was asked about, even if the source fails. */
async function* callsIn(
  fleet: Fleet,
  source: string,
  query: CallQuery,
): AsyncGenerator<AgentCalls> {
  const problems: string[] = [];
  const left = new Set<string | null>(query.ids);
  try {
    for await (const found of fleet.source(source).history.calls(query)) {
      left.delete(found.id);
      yield found;
    }
  } catch (error) {
    problems.push(cannotCount(source, errorMessage(error)));
    if (left.size === 0) left.add(null);
  }
  for (const id of left) yield { id, calls: [], problems };
}

function spendOf(calls: readonly ModelCall[], prices: PriceList, problems: string[]): AgentSpend {
  const byModel = new Map<string, Tally>();
  for (const call of calls) {
    const model = call.model ?? UNNAMED_MODEL;
    const tally = byModel.get(model) ?? { ...emptyTally(), cost: null };
    byModel.set(model, tally);
    const { cost, estimated, problem } = prices.costOf(call);
    tally.input += call.input;
    tally.output += call.output;
    tally.cacheRead += call.cacheRead;
    tally.cacheWrite += call.cacheWrite;
    tally.estimated ||= estimated;
    if (cost === null) tally.unpriced = [model];
    else tally.cost = (tally.cost ?? 0) + cost;
    if (problem !== undefined) tally.problems = [problem];
  }
  const unread = { ...emptyTally(), cost: problems.length > 0 ? null : 0, problems };
  return addSpends([
    { total: unread, byModel: {} },
    ...[...byModel].map(([model, total]) => ({ total, byModel: { [model]: total } })),
  ]);
}
