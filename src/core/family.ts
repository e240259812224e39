import { isDriven, type Agent } from './vocabulary';

/** An agent with its descendants, and what they add up to. */
export interface Family {
  agent: Agent;
  children: Family[];
  /** How many of its descendants need attention. */
  needyBelow: number;
  /** How many of its descendants are driven. */
  drivenBelow: number;
  /** The latest change to it or any descendant. */
  changedAt: number;
  /** Its place among its siblings. */
  rank: number;
  recency: number;
}

/** The agents of one source, nested by descent: attention first, then driven, then most recent. */
export function familiesOf(agents: Iterable<Agent>): Family[] {
  const lineage = new Lineage();
  for (const agent of agents) lineage.put(agent);
  return lineage.roots;
}

/** Keeps families in order as agents change. One change costs a pass over its siblings, not a rebuild. */
export class Lineage {
  private readonly members = new Map<string, Family>();
  private top: Family[] = [];
  /** Members whose place in the order may have changed. */
  private readonly moved = new Set<Family>();
  private needsLinking = false;

  get roots(): Family[] {
    if (this.needsLinking) this.link();
    else if (this.moved.size === 0) return this.top;
    for (const family of this.needsLinking
      ? this.top
      : [...this.moved].map((member) => this.rootOf(member)))
      total(family);
    this.needsLinking = false;
    this.moved.clear();
    // The sort is near linear on a list that is nearly in order.
    return (this.top = this.top.toSorted(byPlace));
  }

  family(id: string): Family | undefined {
    return this.roots.length > 0 ? this.members.get(id) : undefined;
  }

  put(agent: Agent): void {
    const known = this.members.get(agent.id);
    if (known?.agent.parent !== agent.parent) this.needsLinking = true;
    else if (!keepsItsPlace(known.agent, agent)) this.moved.add(known);
    if (known) known.agent = agent;
    else
      this.members.set(agent.id, {
        agent,
        children: [],
        needyBelow: 0,
        drivenBelow: 0,
        changedAt: 0,
        rank: 0,
        recency: 0,
      });
  }

  remove(id: string): void {
    if (this.members.delete(id)) this.needsLinking = true;
  }

  private link(): void {
    this.top = [];
    for (const family of this.members.values())
      if (family.children.length > 0) family.children = [];
    for (const family of this.members.values())
      (this.parentOf(family)?.children ?? this.top).push(family);
  }

  private rootOf(family: Family): Family {
    const parent = this.parentOf(family);
    return parent ? this.rootOf(parent) : family;
  }

  /** A loop of parents would hide every agent in it, so its members have none. */
  private parentOf({ agent }: Family): Family | undefined {
    if (agent.parent === null) return undefined;
    let ancestor: string | null = agent.parent;
    for (let steps = 0; ancestor !== null && steps < this.members.size; steps++) {
      if (ancestor === agent.id) return undefined;
      ancestor = this.members.get(ancestor)?.agent.parent ?? null;
    }
    return this.members.get(agent.parent);
  }
}

function keepsItsPlace(before: Agent, after: Agent): boolean {
  return (
    before.attention === after.attention &&
    isDriven(before) === isDriven(after) &&
    ((isDriven(after) && !after.attention) || before.changedAt === after.changedAt)
  );
}

function total(family: Family): void {
  const { agent, children } = family;
  family.needyBelow = family.drivenBelow = 0;
  family.changedAt = agent.changedAt;
  for (const child of children) {
    total(child);
    family.needyBelow += needyIn(child);
    family.drivenBelow += child.drivenBelow + Number(isDriven(child.agent));
    family.changedAt = Math.max(family.changedAt, child.changedAt);
  }
  children.sort(byPlace);
  family.rank = needyIn(family) > 0 ? 0 : isActive(family) ? 1 : 2;
  // Driven agents all count alike, or their rows would trade places with every entry.
  family.recency = agent.attention ? agent.changedAt : family.rank === 1 ? 0 : family.changedAt;
}

function byPlace(a: Family, b: Family): number {
  return a.rank - b.rank || b.recency - a.recency || (a.agent.id < b.agent.id ? 1 : -1);
}

export function needyIn({ agent, needyBelow }: Family): number {
  return needyBelow + Number(agent.attention);
}

export function needyAmong(families: readonly Family[]): number {
  return families.reduce((count, family) => count + needyIn(family), 0);
}

export function isActive({ agent, drivenBelow }: Family): boolean {
  return drivenBelow > 0 || isDriven(agent);
}

export function* membersOf(
  families: readonly Family[],
  depth = 0,
): Iterable<{ family: Family; depth: number }> {
  for (const family of families) {
    yield { family, depth };
    yield* membersOf(family.children, depth + 1);
  }
}
