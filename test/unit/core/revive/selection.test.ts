import { expect, test } from 'vitest';
import { Dismissals } from '../../../../src/core/alarms/dismissals';
import type { Fleet } from '../../../../src/core/monitor/fleet';
import { selectForRevival } from '../../../../src/core/revive/selection';
import { NOW } from '../../../support/agents';
import { BASH, ClaudeWorld } from '../../../support/claude';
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

test('each agent is told of the program that its own harness lacks', async () => {
  const world = new ClaudeWorld();
  world.session('dead').reply({ calls: [BASH] });
  inToolCall(world.workspace(), 'birch');
  const fleet = world.fleet();
  await fleet.settle();
  const { skipped } = await selectForRevival(fleet, new Map(), { now: NOW, quietMinutes: 30 });
  const sentences = Object.fromEntries([...skipped].map(([{ name }, why]) => [name, why.sentence]));
  expect(sentences).toEqual({
    dead: expect.stringMatching(/^claude was not found/),
    birch: expect.stringMatching(/litany.* found/),
  });
});

test("a root gets no message while its subagent's tool may still be running", async () => {
  const world = new World();
  const harness = new ScriptedHarness(world);
  const call = { id: 't1', tool: 'bash', input: 'sleep 600' };
  harness.put('root', { debt: { shape: 'mail' } });
  harness.put('other', { debt: { shape: 'mail' } });
  const under = { parent: 'root', relay: { root: 'root', reference: 'child' } };
  harness.put('idle', { ...under, debt: { shape: 'mail' } });
  harness.put('busy', {
    ...under,
    debt: { shape: 'tool-window', calls: [call], since: 1 },
    worktree: world.home,
  });
  await orphan(world.home);
  await harness.verdicts();
  await expect
    .poll(() => choices(harness.fleet, NOW))
    .toEqual({ root: 'leftover', idle: 'leftover', busy: 'leftover', other: 'chosen' });
});
