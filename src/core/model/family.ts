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
  /** Orders siblings: 0 if any member needs attention, 1 if any is driven, and otherwise 2. */
  rank: number;
  /** Orders siblings of one rank, highest first. */
  recency: number;
}

/** The part of a family that the words for its agent depend on. */
export type FamilyHead = Pick<Family, 'agent' | 'alarmsBelow' | 'drivenBelow'>;

/** The agents of one source, nested by descent: attention first, then driven, then most recent. */
export function familiesOf(agents: Iterable<Agent>): Family[] {
  const index = new FamilyIndex();
  for (const agent of agents) index.put(agent);
  return index.roots;
}

/**
 * Keeps families nested and in order as agents come, change and go. A change costs one pass over
 * the siblings of the agent and of its ancestors. Nothing here recurses, so any depth is safe.
 */
export class FamilyIndex {
  private readonly members = new Map<string, Family>();
  /** Members by the parent that they name, which may not be here yet. */
  private readonly byParentId = new Map<string, Set<Family>>();
  /** Members whose parent, totals or place may have changed, and those that have been removed. */
  private readonly changed = new Set<Family>();
  private top: Family[] = [];

  get roots(): Family[] {
    this.update();
    return this.top;
  }

  family(id: string): Family | undefined {
    this.update();
    return this.members.get(id);
  }

  put(agent: Agent): void {
    const known = this.members.get(agent.id);
    if (!known) {
      this.add(agent);
      return;
    }
    const before = known.agent;
    if (before.parent !== agent.parent) this.leaveParent(known);
    known.agent = agent;
    if (before.parent !== agent.parent) this.joinParent(known);
    else if (!keepsItsPlace(before, agent)) this.changed.add(known);
  }

  remove(id: string): void {
    const family = this.members.get(id);
    if (!family) return;
    this.members.delete(id);
    this.leaveParent(family);
    this.markChildren(id);
    this.changed.add(family);
    // Removed members must not pile up in an index that nobody reads.
    if (this.changed.size > 2 * this.members.size) this.update();
  }

  private add(agent: Agent): void {
    const family: Family = {
      agent,
      children: [],
      alarmsBelow: 0,
      drivenBelow: 0,
      changedAt: 0,
      rank: 0,
      recency: 0,
    };
    this.members.set(agent.id, family);
    this.joinParent(family);
    this.markChildren(agent.id);
  }

  private joinParent(family: Family): void {
    const { parent } = family.agent;
    this.changed.add(family);
    if (parent === null) return;
    this.byParentId.set(parent, (this.byParentId.get(parent) ?? new Set<Family>()).add(family));
  }

  private leaveParent(family: Family): void {
    const id = family.agent.parent;
    if (id === null) return;
    const siblings = this.byParentId.get(id);
    siblings?.delete(family);
    if (siblings?.size === 0) this.byParentId.delete(id);
    const parent = this.members.get(id);
    if (parent) this.changed.add(parent);
  }

  private markChildren(id: string): void {
    for (const child of this.byParentId.get(id) ?? []) this.changed.add(child);
  }

  private parentOf({ agent }: Family): Family | undefined {
    return agent.parent === null ? undefined : this.members.get(agent.parent);
  }

  /** Takes each changed member out of its old place, totals it, and puts it under its parent. */
  private update(): void {
    if (this.changed.size === 0) return;
    const { childrenFirst, inLoops } = this.markAncestors();
    /** The changed children of each parent. The roots are under `undefined`. */
    const arrivals = new Map<Family | undefined, Family[]>();
    const regroup = (siblings: Family[], parent?: Family): Family[] =>
      siblings
        .filter((sibling) => !this.changed.has(sibling))
        .concat(arrivals.get(parent) ?? [])
        // The sort is close to linear, since most of the list is in order.
        .sort(byPlace);
    for (const family of childrenFirst) {
      if (family.children.length > 0 || arrivals.has(family))
        family.children = regroup(family.children, family);
      total(family);
      // A loop of parents would hide every agent in it, so its members count as roots.
      const parent = inLoops.has(family) ? undefined : this.parentOf(family);
      append(arrivals, parent, family);
    }
    this.top = regroup(this.top);
    this.changed.clear();
  }

  /** Marks the ancestors of changed members as changed. Returns them all, and any that form loops. */
  private markAncestors(): { childrenFirst: Family[]; inLoops: Set<Family> } {
    const parentsFirst: Family[] = [];
    const visited = new Set<Family>();
    const inLoops = new Set<Family>();
    for (const start of this.changed) {
      if (this.members.get(start.agent.id) !== start) continue;
      const path: Family[] = [];
      let next: Family | undefined = start;
      for (; next && !visited.has(next); next = this.parentOf(next)) {
        visited.add(next);
        this.changed.add(next);
        path.push(next);
      }
      if (next && path.includes(next))
        for (const member of path.slice(path.indexOf(next))) inLoops.add(member);
      for (const member of path.reverse()) parentsFirst.push(member);
    }
    return { childrenFirst: parentsFirst.reverse(), inLoops };
  }
}

function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** Whether a change to an agent leaves its order and its ancestors' counts as they were. */
function keepsItsPlace(before: Agent, after: Agent): boolean {
  return (
    before.attention === after.attention &&
    isDriven(before) === isDriven(after) &&
    ((isDriven(after) && !after.attention) || before.changedAt === after.changedAt)
  );
}

/** Works out a family's counts and order from its children's, which must be up to date. */
function total(family: Family): void {
  const { agent, children } = family;
  family.alarmsBelow = family.drivenBelow = 0;
  family.changedAt = agent.changedAt;
  for (const child of children) {
    family.alarmsBelow += alarmsIn(child);
    family.drivenBelow += child.drivenBelow + Number(isDriven(child.agent));
    family.changedAt = Math.max(family.changedAt, child.changedAt);
  }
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

/** Counts the alarms in sorted families. It stops at the first family that has none. */
export function alarmsAmong(families: readonly Family[]): number {
  let count = 0;
  for (const family of families) {
    if (family.rank > 0) break;
    count += alarmsIn(family);
  }
  return count;
}

/** Whether the agent or any descendant is driven. */
export function isActive({ agent, drivenBelow }: Family): boolean {
  return drivenBelow > 0 || isDriven(agent);
}

/** Every member with its depth, each followed by its descendants. */
export function* membersOf(
  families: readonly Family[],
): Iterable<{ family: Family; depth: number }> {
  const stack = families.map((family) => ({ family, depth: 0 })).reverse();
  for (let member = stack.pop(); member; member = stack.pop()) {
    yield member;
    const depth = member.depth + 1;
    for (const family of member.family.children.toReversed()) stack.push({ family, depth });
  }
}

/** The ids of all that descend from `id`, parents first. */
export function descendantsOf(
  id: string,
  agents: readonly Pick<Agent, 'id' | 'parent'>[],
): string[] {
  const childIds = new Map<string | null, string[]>();
  for (const agent of agents) append(childIds, agent.parent, agent.id);
  const found = new Set([id]);
  for (const member of found) for (const child of childIds.get(member) ?? []) found.add(child);
  return [...found].slice(1);
}
