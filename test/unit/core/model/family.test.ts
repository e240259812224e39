import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FamilyIndex, descendantsOf, membersOf } from '../../../../src/core/model/family';
import type { Agent } from '../../../../src/core/model/vocabulary';
import { agent } from '../../../support/agents';

const MODEL = agent('model');

/** Agents that count how often anyone reads their `parent`. */
function counted() {
  const work = { reads: 0 };
  const make = (id: string, parent: string | null, attention = false): Agent => ({
    ...MODEL,
    id,
    attention,
    get parent() {
      work.reads++;
      return parent;
    },
  });
  return { work, make };
}

test.each([
  ['a root', 'new', null],
  ['a child', 'new', '7'],
  ['a parent whose child came first', 'late', null],
])('the birth of %s among 5,000 relinks no other agent', (_, id, parent) => {
  const { work, make } = counted();
  const index = new FamilyIndex();
  for (let n = 0; n < 5000; n++) index.put(make(`${n}`, n % 2 ? `${n - 1}` : null));
  index.put(make('early', 'late'));
  expect(index.roots).toHaveLength(2501);
  work.reads = 0;
  index.put(make(id, parent));
  expect([...membersOf(index.roots)]).toHaveLength(5002);
  index.remove(id);
  expect(index.roots).toHaveLength(2501);
  expect(work.reads).toBeLessThan(50);
});

test.each(['parents', 'children'])('a line of 50,000 takes linear work, %s first', (order) => {
  const DEPTH = 50_000;
  const { work, make } = counted();
  const line = Array.from({ length: DEPTH }, (_, n) =>
    make(`${n}`, n > 0 ? `${n - 1}` : null, n === DEPTH - 1),
  );
  const index = new FamilyIndex();
  for (const member of order === 'parents' ? line : line.toReversed()) index.put(member);
  expect(index.roots.map(({ alarmsBelow }) => alarmsBelow)).toEqual([1]);
  expect([...membersOf(index.roots)].at(-1)?.depth).toBe(DEPTH - 1);
  expect(descendantsOf('0', line)).toHaveLength(DEPTH - 1);
  expect(work.reads).toBeLessThan(10 * DEPTH);
});

test('after any births, moves and deaths each agent is under its parent, unless they form a loop', () => {
  const id = fc.constantFrom(...'abcdef');
  const step = fc.record({
    id,
    parent: fc.option(id),
    attention: fc.boolean(),
    dies: fc.integer({ min: 0, max: 3 }).map((n) => n === 0),
    reads: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
      const index = new FamilyIndex();
      const agents = new Map<string, Agent>();
      for (const { id, parent, attention, dies, reads } of steps) {
        if (dies) agents.delete(id);
        else agents.set(id, { ...MODEL, id, parent, attention });
        if (dies) index.remove(id);
        else index.put(agents.get(id)!);
        if (reads) void index.roots;
      }
      const all = [...agents.values()];
      const isInLoop = ({ id, parent }: Agent) =>
        parent === id || descendantsOf(id, all).includes(parent ?? '');
      const links = all.map((each) => ({
        id: each.id,
        parent: isInLoop(each) ? null : each.parent,
      }));
      const members = [...membersOf(index.roots)].map(({ family }) => family);
      expect(members.map(({ agent }) => agent.id).sort()).toEqual([...agents.keys()].sort());
      for (const { agent, children, alarmsBelow } of members) {
        expect(children.map((child) => child.agent.id).sort()).toEqual(
          links.flatMap(({ id, parent }) => (parent === agent.id ? id : [])).sort(),
        );
        const below = descendantsOf(agent.id, links);
        expect(alarmsBelow).toBe(below.filter((id) => agents.get(id)!.attention).length);
      }
    }),
    { numRuns: 500 },
  );
});
