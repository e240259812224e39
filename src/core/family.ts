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
}

/** The agents of one source, nested by descent: attention first, then driven, then most recent. */
export function familiesOf(agents: Iterable<Agent>): Family[] {
  const families = new Map<string, Family>();
  for (const agent of agents) {
    families.set(agent.id, {
      agent,
      children: [],
      needyBelow: 0,
      drivenBelow: 0,
      changedAt: agent.changedAt,
    });
  }
  const roots: Family[] = [];
  for (const family of families.values()) {
    const parent = isOwnAncestor(family.agent, families)
      ? undefined
      : families.get(family.agent.parent ?? '');
    (parent?.children ?? roots).push(family);
  }
  return totalAndSort(roots);
}

/** A loop of parents would otherwise hide every agent in it. */
function isOwnAncestor(agent: Agent, families: ReadonlyMap<string, Family>): boolean {
  let ancestor = agent.parent;
  for (let steps = 0; ancestor !== null && steps < families.size; steps++) {
    if (ancestor === agent.id) return true;
    ancestor = families.get(ancestor)?.agent.parent ?? null;
  }
  return false;
}

function totalAndSort(families: Family[]): Family[] {
  for (const family of families) {
    for (const child of totalAndSort(family.children)) {
      family.needyBelow += needyIn(child);
      family.drivenBelow += child.drivenBelow + Number(isDriven(child.agent));
      family.changedAt = Math.max(family.changedAt, child.changedAt);
    }
  }
  return families.sort(
    (a, b) =>
      rankOf(a) - rankOf(b) || recencyOf(b) - recencyOf(a) || (a.agent.id < b.agent.id ? 1 : -1),
  );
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

function rankOf(family: Family): number {
  if (needyIn(family) > 0) return 0;
  return isActive(family) ? 1 : 2;
}

/** Driven agents all count as now, or their rows would trade places with every entry. */
function recencyOf(family: Family): number {
  if (needyIn(family) > 0)
    return family.agent.attention ? family.agent.changedAt : family.changedAt;
  return isActive(family) ? Number.MAX_SAFE_INTEGER : family.changedAt;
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
