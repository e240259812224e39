import { isDriven, type Agent } from './vocabulary';

/** An agent with its descendants, and what they add up to. */
export interface Family {
  agent: Agent;
  children: Family[];
  /** How many of its descendants need attention. */
  alarmsBelow: number;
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
  const index = new FamilyIndex();
  for (const agent of agents) index.put(agent);
  return index.roots;
}

/** Keeps families in order as agents change. A change costs a pass over its siblings, and a birth a relinking. */
export class FamilyIndex {
  private readonly members = new Map<string, Family>();
  private readonly withParent = new Set<string>();
  private readonly parents = new Set<Family>();
  private top: Family[] = [];
  /** Members whose place in the order may have changed. */
  private readonly moved = new Set<Family>();
  private needsLinking = false;

  get roots(): Family[] {
    if (!this.needsLinking && this.moved.size === 0) return this.top;
    if (this.needsLinking) this.link();
    for (const root of new Set([...this.moved].map((member) => this.rootOf(member)))) total(root);
    this.moved.clear();
    // The sort is near linear on a list that is nearly in order.
    return (this.top = this.top.toSorted(byPlace));
  }

  family(id: string): Family | undefined {
    return this.roots.length > 0 ? this.members.get(id) : undefined;
  }

  /** A newcomer is totalled at once, which spreads that work over the pieces in which a fleet arrives. */
  put(agent: Agent): void {
    const known = this.members.get(agent.id);
    if (known?.agent.parent !== agent.parent) this.needsLinking = true;
    if (agent.parent === null) this.withParent.delete(agent.id);
    else this.withParent.add(agent.id);
    if (known) {
      if (!keepsItsPlace(known.agent, agent)) this.moved.add(known);
      known.agent = agent;
    } else {
      const family = {
        agent,
        children: [],
        alarmsBelow: 0,
        drivenBelow: 0,
        changedAt: 0,
        rank: 0,
        recency: 0,
      };
      total(family);
      this.members.set(agent.id, family);
    }
  }

  remove(id: string): void {
    this.withParent.delete(id);
    if (this.members.delete(id)) this.needsLinking = true;
  }

  private link(): void {
    for (const parent of this.parents) {
      parent.children = [];
      this.moved.add(parent);
    }
    this.parents.clear();
    const nested = new Set<Family>();
    for (const id of this.withParent) {
      const child = this.members.get(id);
      const parent = child && this.parentOf(child);
      if (!parent) continue;
      parent.children.push(child);
      nested.add(child);
      this.parents.add(parent);
      this.moved.add(parent);
    }
    this.top = Array.from(this.members.values()).filter((family) => !nested.has(family));
    this.needsLinking = false;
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
  family.alarmsBelow = family.drivenBelow = 0;
  family.changedAt = agent.changedAt;
  for (const child of children) {
    total(child);
    family.alarmsBelow += alarmsIn(child);
    family.drivenBelow += child.drivenBelow + Number(isDriven(child.agent));
    family.changedAt = Math.max(family.changedAt, child.changedAt);
  }
  children.sort(byPlace);
  family.rank = alarmsIn(family) > 0 ? 0 : isActive(family) ? 1 : 2;
  // Driven agents all count alike, or their rows would trade places with every entry.
  family.recency = agent.attention ? agent.changedAt : family.rank === 1 ? 0 : family.changedAt;
}

function byPlace(a: Family, b: Family): number {
  return a.rank - b.rank || b.recency - a.recency || (a.agent.id < b.agent.id ? 1 : -1);
}

export function alarmsIn({ agent, alarmsBelow }: Family): number {
  return alarmsBelow + Number(agent.attention);
}

/** The families must be in order, since only those at the front are counted. */
export function alarmsAmong(families: readonly Family[]): number {
  let count = 0;
  for (const family of families) {
    if (family.rank > 0) break;
    count += alarmsIn(family);
  }
  return count;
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

/** The ids of all that descend from `id`, parents first. */
export function descendantsOf(
  id: string,
  agents: readonly Pick<Agent, 'id' | 'parent'>[],
): string[] {
  const line = new Set([id]);
  for (const member of line)
    for (const agent of agents) if (agent.parent === member) line.add(agent.id);
  return [...line].slice(1);
}
