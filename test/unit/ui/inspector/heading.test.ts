import { expect, test } from 'vitest';
import { familiesOf } from '../../../../src/core/model/family';
import { buttonsOf } from '../../../../src/ui/inspector/heading';
import { agent } from '../../../support/agents';

test('the inspector offers Stop for a resting parent only while a child works', () => {
  const parent = agent('parent', { actions: [{ id: 'stop', title: '' }] });
  const child = agent('child', {
    parent: 'parent',
    driver: { kind: 'alive', streaming: false, pid: 1 },
  });
  const offersStop = (agents: (typeof parent)[]) =>
    buttonsOf(familiesOf(agents)[0]).some(({ action }) => action === 'stop');
  expect([[parent], [parent, child]].map(offersStop)).toEqual([false, true]);
});

test('each action of an unknown harness gets a button, and one that only reads is never the primary', () => {
  const actions = [
    { id: 'plan', title: 'Show Plan', readOnly: true as const },
    { id: 'compact', title: 'Compact Now' },
  ];
  const driver = { kind: 'alive', streaming: false, pid: 1 } as const;
  const buttons = (listed: typeof actions) =>
    buttonsOf(familiesOf([agent('apple', { actions: listed, driver })])[0]);
  expect(buttons(actions)).toEqual([
    { title: 'Compact Now', command: 'runAction', action: 'compact', primary: true },
    { title: 'Open Driver Log', command: 'openDriverLog' },
    { title: 'Show What It Changed', command: 'showChanges' },
    { title: 'Show Plan', command: 'runAction', action: 'plan' },
  ]);
  expect(buttons(actions.slice(0, 1)).filter(({ primary }) => primary)).toEqual([]);
});
