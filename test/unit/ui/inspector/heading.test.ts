import { expect, test } from 'vitest';
import { familiesOf } from '../../../../src/core/model/family';
import { headingOf } from '../../../../src/ui/inspector/heading';
import { NOW, agent } from '../../../support/agents';

test('the inspector offers Stop for a resting parent only while a child works', () => {
  const parent = agent('parent', { actions: [{ id: 'stop', title: '' }] });
  const child = agent('child', {
    parent: 'parent',
    driver: { kind: 'alive', streaming: false, pid: 1 },
  });
  const offersStop = (agents: (typeof parent)[]) =>
    headingOf(familiesOf(agents)[0], [], { now: NOW, quietMinutes: 30 }).actions.some(
      ({ command }) => command === 'stopAgent',
    );
  expect([[parent], [parent, child]].map(offersStop)).toEqual([false, true]);
});
