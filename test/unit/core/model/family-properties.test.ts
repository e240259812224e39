import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FamilyIndex, type Family } from '../../../../src/core/model/family';
import type { Agent } from '../../../../src/core/model/vocabulary';
import { agent } from '../../../support/agents';
import '../../../support/properties';

const name = fc.constantFrom(...'abcdef');
const parent = fc.option(name, { freq: 3 });
const debt = fc.constantFrom(null, { shape: 'mail' as const });
const facts = fc.oneof(
  fc.record({ parent, debt, changedAt: fc.nat(3) }),
  // The index ignores a driven agent's new entries on purpose, so that they move no row.
  fc.record({
    parent,
    debt,
    changedAt: fc.constant(1),
    driver: fc.constant({ kind: 'alive', streaming: false, pid: 1 } as const),
  }),
);

/** Works the families out from nothing and in the slowest way, sharing no code with the index. */
function expectedFamilies(agents: Map<string, Agent>) {
  const parentOf = ({ id, parent }: Agent) => {
    const ancestors = new Set([parent]);
    for (const each of ancestors) if (each) ancestors.add(agents.get(each)?.parent ?? null);
    return parent && agents.has(parent) && !ancestors.has(id) ? parent : null;
  };
  const childrenOf = (id: string | null) =>
    [...agents.values()].filter((one) => parentOf(one) === id);
  const below = ({ id }: Agent): Agent[] => childrenOf(id).flatMap((one) => [one, ...below(one)]);
  const needsAttention = ({ attention }: Agent) => attention;
  const isDriven = ({ driver }: Agent) => driver.kind === 'alive';
  const latest = (one: Agent) =>
    Math.max(...[one, ...below(one)].map(({ changedAt }) => changedAt));
  const rank = (one: Agent) =>
    [needsAttention, isDriven, Boolean].findIndex((holds) => [one, ...below(one)].some(holds));
  const recency = (one: Agent) =>
    one.attention ? one.changedAt : rank(one) === 1 ? 0 : latest(one);
  const nest = (id: string | null): object[] =>
    childrenOf(id)
      .sort((a, b) => rank(a) - rank(b) || recency(b) - recency(a) || b.id.localeCompare(a.id))
      .map((one) => ({
        agent: one,
        alarmsBelow: below(one).filter(needsAttention).length,
        drivenBelow: below(one).filter(isDriven).length,
        children: nest(one.id),
      }));
  return nest(null);
}

function shapeOf({ agent, alarmsBelow, drivenBelow, children }: Family): object {
  return { agent, alarmsBelow, drivenBelow, children: children.map(shapeOf) };
}

test('families stay nested, counted and in order as agents come, change and go', () => {
  const change = fc.tuple(name, fc.option(facts), fc.boolean());
  fc.assert(
    fc.property(fc.array(change, { maxLength: 40 }), (changes) => {
      const [index, agents] = [new FamilyIndex(), new Map<string, Agent>()];
      for (const [id, change, keepsParent] of changes) {
        const parent = keepsParent && agents.has(id) ? agents.get(id)!.parent : change?.parent;
        if (change) index.put(agents.set(id, agent(id, { ...change, parent })).get(id)!);
        else if (agents.delete(id)) index.remove(id);
        expect(index.roots.map(shapeOf)).toEqual(expectedFamilies(agents));
      }
    }),
  );
});
