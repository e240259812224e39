import { setImmediate as breathe } from 'node:timers/promises';
import { familiesOf, membersOf } from './family';
import type { AgentRef, Fleet } from './fleet';

/** One model call. */
export interface UsagePoint {
  tokens: number | null;
  window: number | null;
  model: string | null;
  /** Prompt and output tokens, over all its attempts. */
  spent: number;
  /** What happened just before it. */
  marks: ('compaction' | 'restart')[];
}

export interface UsageHistory {
  points: UsagePoint[];
  spent: number;
  descendants: number;
  spentByDescendants: number;
}

export async function usageHistory(fleet: Fleet, { source, id }: AgentRef): Promise<UsageHistory> {
  const spentIn = (points: readonly UsagePoint[]): number =>
    points.reduce((sum, { spent }) => sum + spent, 0);
  const families = familiesOf(fleet.agents().filter((agent) => agent.source === source));
  const own = [...membersOf(families)].find(({ family }) => family.agent.id === id);
  const below = [...membersOf(own?.family.children ?? [])];
  let spentByDescendants = 0;
  for (const { family } of below) {
    spentByDescendants += spentIn(await fleet.source(source).usageHistory(family.agent.id));
    // The same thread watches for deaths.
    await breathe();
  }
  const points = await fleet.source(source).usageHistory(id);
  return { points, spent: spentIn(points), descendants: below.length, spentByDescendants };
}
