import { descendantsOf } from '../model/family';
import { addSpends, type AgentSpend } from '../model/spend';
import type { AgentRef, Fleet } from '../monitor/fleet';
import type { PriceList } from './price-list';
import { readSpend } from './spend';

/** What an agent has spent in its whole life. */
export interface FamilySpend {
  own: AgentSpend;
  /** Its own and its descendants'. */
  family: AgentSpend;
  descendants: number;
}

export async function familySpend(
  fleet: Fleet,
  { source, id }: AgentRef,
  prices: PriceList,
): Promise<FamilySpend> {
  const children = fleet.agentsIn(source).filter(({ parent }) => parent !== null);
  const below = descendantsOf(id, children);
  const members = [id, ...below].flatMap((member) => fleet.agent({ source, id: member }) ?? []);
  const spends = new Map<string | undefined, AgentSpend>();
  for await (const { agent, spend } of readSpend(fleet, members, { since: 0, prices }))
    spends.set(agent?.id, spend);
  return {
    own: spends.get(id) ?? addSpends([]),
    family: addSpends([...spends.values()]),
    descendants: below.length,
  };
}
