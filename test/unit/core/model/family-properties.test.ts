import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FamilyIndex, familiesOf, membersOf } from '../../../../src/core/model/family';
import { agent } from '../../../support/agents';

import '../../../support/properties';

test('families kept up as agents come, change and go are those that a rebuild gives', () => {
  const name = fc.constantFrom(...'abcdef');
  const facts = fc.record({
    parent: fc.option(name),
    changedAt: fc.nat(3),
    debt: fc.constantFrom(null, { shape: 'mail' as const }),
  });
  fc.assert(
    fc.property(fc.array(fc.tuple(name, fc.option(facts)), { maxLength: 40 }), (changes) => {
      const [index, agents] = [new FamilyIndex(), new Map<string, ReturnType<typeof agent>>()];
      for (const [id, change] of changes) {
        if (change) index.put(agents.set(id, agent(id, change)).get(id)!);
        else if (agents.delete(id)) index.remove(id);
        expect(index.roots).toEqual(familiesOf(agents.values()));
        expect([...membersOf(index.roots)]).toHaveLength(agents.size);
      }
    }),
  );
});
