import { expect, test } from 'vitest';
import { Dismissals } from '../../../../src/core/alarms/dismissals';
import type { Fleet } from '../../../../src/core/monitor/fleet';
import { selectForRevival } from '../../../../src/core/revive/selection';
import { NOW } from '../../../support/agents';
import { inToolCall } from '../../../support/litany';
import { orphan } from '../../../support/orphans';
import { ScriptedHarness } from '../../../support/scripted-harness';
import { World } from '../../../support/world';

async function choices(fleet: Fleet, now: number) {
  const dismissals = new Dismissals(fleet.machine.env).read();
  const { chosen, skipped } = await selectForRevival(fleet, dismissals, { now, quietMinutes: 30 });
  return Object.fromEntries([
    ...chosen.map(({ agent }) => [agent.name, 'chosen']),
    ...[...skipped].map(([{ name }, { reason }]) => [name, reason]),
  ]);
}

test('an agent whose tool may still be running is skipped', async () => {
  const world = new World();
  world.program('litany', 'true');
  const ws = world.workspace({ ageMs: 0 });
  inToolCall(ws, 'birch');
  const busy = inToolCall(ws, 'busy');
  await orphan(busy.worktree, undefined, { LITANY_CONV_BRANCH: busy.id });
  const fleet = world.fleet();
  await fleet.settle();
  expect(await choices(fleet, Date.now())).toEqual({ birch: 'chosen', busy: 'leftover' });
});

test('a skipped root gets no message for its subagent, nor a parent for a stopped child', async () => {
  const world = new World();
  const harness = new ScriptedHarness(world);
  for (const root of ['kept', 'dismissed']) {
    harness.put(root, { debt: { shape: 'mail' } });
    const relay = { root, reference: 'child' };
    harness.put(`under ${root}`, { debt: { shape: 'mail' }, parent: root, relay });
  }
  harness.put('parent', { debt: { shape: 'inbox', senders: ['child'], fromStopped: true } });
  await new Dismissals(world.env).add([(await harness.verdicts()).dismissed]);
  expect(await choices(harness.fleet, NOW)).toEqual({
    kept: 'chosen',
    'under kept': 'chosen',
    dismissed: 'dismissed',
    'under dismissed': 'root-skipped',
    parent: 'stopped-child',
  });
});
