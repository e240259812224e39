import { PriceList } from '../../src/core/history/price-list';
import { readSpend } from '../../src/core/history/spend';
import { parsePrices } from '../../src/core/model/prices';
import { addSpends, type AgentSpend, type Tokens } from '../../src/core/model/spend';
import type { Fleet } from '../../src/core/monitor/fleet';

/** What a fleet spent, in all and by agent id. With `only`, just those agents are asked about. */
export async function spendIn(
  fleet: Fleet,
  { since = 0, prices = {}, only }: { since?: number; prices?: unknown; only?: string[] } = {},
) {
  await fleet.readAll();
  const agents = fleet.agents().filter(({ id }) => only?.includes(id) ?? true);
  const query = { since, prices: new PriceList(parsePrices(prices, 'the test')), strays: !only };
  const byId: Record<string, AgentSpend> = {};
  const all: AgentSpend[] = [];
  for await (const { agent, spend } of readSpend(fleet, agents, query)) {
    all.push(spend);
    if (agent) byId[agent.id] = spend;
  }
  return { ...addSpends(all), byId };
}

/** Input, output, cache read and cache write. */
export function kinds({ input, output, cacheRead, cacheWrite }: Tokens) {
  return [input, output, cacheRead, cacheWrite];
}
