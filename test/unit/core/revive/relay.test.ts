import { expect, test } from 'vitest';
import { Refusal } from '../../../../src/core/model/harness';
import type { Outcome } from '../../../../src/core/model/outcome';
import { batchRequest, reviveAll } from '../../../../src/core/revive/batch';
import { findCandidates } from '../../../../src/core/revive/candidates';
import type { RevivalRequest } from '../../../../src/core/revive/plan';
import { deliveryOf, sendingNote } from '../../../../src/core/revive/preview';
import { revive } from '../../../../src/core/revive/send';
import { ScriptedHarness } from '../../../support/scripted-harness';
import { NO_PROMPTS, World } from '../../../support/world';

const DEAD = { debt: { shape: 'mail' } } as const;
const driver = { kind: 'alive', streaming: true, pid: 1 } as const;
const childOf = (root: string, reference: string) => ({ parent: root, relay: { root, reference } });

async function family(rootFacts = {}) {
  const world = new World();
  const harness = new ScriptedHarness(world);
  harness.put('root', rootFacts);
  harness.put('audit', { ...DEAD, ...childOf('root', '/root/audit') });
  harness.put('tests', { ...DEAD, ...childOf('root', '/root/tests') });
  harness.put('done', childOf('root', '/root/done'));
  harness.put('other', DEAD);
  harness.put('stranger', { ...DEAD, ...childOf('other', '/root/stranger') });
  const agents = await harness.verdicts();
  const { fleet, location: source } = harness;
  const send = (id: string, more: Partial<RevivalRequest> = {}) =>
    revive(
      fleet,
      { source, id, text: 'Go on.', startedAt: world.clock.now(), ...more },
      NO_PROMPTS,
    );
  return { world, harness, fleet, source, agents, send };
}

test('a dead subagent is revived through its root, in a message that names each dead one', async () => {
  const { harness, fleet, agents, send } = await family();
  harness.warning = 'Its flags are lost.';
  expect(await sendingNote(fleet, agents.audit)).toMatch(
    /goes to its root, “root”, .* Its flags are lost\.$/,
  );
  expect(await send('audit')).toMatchObject({
    kind: 'revived',
    sentence: 'root answered. Whether it resumes its subagents is up to its model.',
  });
  expect(harness.sent).toEqual([
    {
      id: 'root',
      text: expect.stringMatching(
        /^Your subagents \/root\/audit, \/root\/tests did .*\n\nGo on\.$/,
      ),
    },
  ]);
});

test('a plain message names only its subagent, and is found again after a reload', async () => {
  const { harness, fleet, agents, send } = await family();
  await send('done', { isPlainMessage: true });
  expect(harness.sent).toEqual([
    { id: 'root', text: 'Pass the message below to your subagent /root/done.\n\nGo on.' },
  ]);
  expect(await deliveryOf(fleet, agents.done, 'Go on.', 0)).toBe('delivered');
});

test('a dead subagent of a working root does not count as mended, and the person may insist', async () => {
  const { harness, send } = await family({ driver });
  expect(await send('audit')).toMatchObject({
    kind: 'withheld',
    sentence: expect.stringMatching(/root yet\. It is at work/),
  });
  expect(harness.sent).toEqual([]);
  expect(await send('audit', { evenIfItWontHelp: true })).toMatchObject({ reason: 'sent' });
  expect(harness.sent).toMatchObject([{ id: 'root' }]);
});

test('nothing is sent for a subagent that has recovered', async () => {
  const { harness, send } = await family();
  harness.put('audit', { ...DEAD, ...childOf('root', '/root/audit'), driver });
  expect(await send('audit')).toMatchObject({ sentence: expect.stringMatching(/^audit already/) });
  harness.put('tests', { ...childOf('root', '/root/tests'), newestEntry: 'new' });
  expect(await send('tests', { seenEntry: null })).toMatchObject({ reason: 'recovered' });
  expect(harness.sent).toEqual([]);
});

test('Revive All sends a family one message, and gives each member the outcome', async () => {
  const { world, harness, fleet, agents } = await family(DEAD);
  const outcomes: Record<string, Outcome> = {};
  const chosen = [agents.root, agents.audit, agents.tests, agents.other];
  await reviveAll(chosen, {
    revive: (agent) =>
      revive(fleet, batchRequest(agent, 'Go on.', world.clock.now(), chosen), NO_PROMPTS),
    cancelled: new AbortController().signal,
    report: ({ id }, outcome) => (outcomes[id] = outcome),
  });
  expect(harness.sent.toSorted((a, b) => a.id.localeCompare(b.id))).toEqual([
    { id: 'other', text: 'Go on.' },
    { id: 'root', text: expect.stringMatching(/^You were interrupted\. Your subagents /) },
  ]);
  const revived = { kind: 'revived' };
  expect(outcomes).toMatchObject({ root: revived, audit: revived, tests: revived, other: revived });
});

test.each(['root', 'audit'])(
  'after a message for %s was cut short, no revival of a subagent sends a second',
  async (first) => {
    const { world, harness, send } = await family(DEAD);
    harness.route = { send: () => Promise.reject(new Refusal('Lost.', { queued: 'unknown' })) };
    expect(await send(first)).toMatchObject({ delivery: 'unknown' });
    harness.route = {};
    // The root's debt is part of the relayed text, so the two texts differ.
    harness.put('root');
    world.clock.jump(1000);
    expect(await send('tests')).toMatchObject({ reason: 'may-have-been-sent' });
    expect(harness.sent).toEqual([]);
    expect(await send('tests', { evenIfAlreadySent: true })).toMatchObject({ kind: 'revived' });
  },
);

test('nothing is sent for a subagent that finished while the person was asked to consent', async () => {
  const { world, harness, fleet, source } = await family();
  harness.route = { consent: { question: 'Go?', detail: '', verb: 'Go' } };
  const agree = async () => {
    harness.put('audit', { ...childOf('root', '/root/audit'), newestEntry: 'new' });
    return true;
  };
  const startedAt = world.clock.now();
  const request = { source, id: 'audit', text: 'Go on.', startedAt, seenEntry: null };
  expect(await revive(fleet, request, { ...NO_PROMPTS, agree })).toMatchObject({
    sentence: 'audit has moved on meanwhile. Nothing was sent.',
  });
  expect(harness.sent).toEqual([]);
});

test('Revive All names the subagents that were ticked, and no others', async () => {
  const { world, harness, fleet } = await family();
  const spent = { cause: 'provider-error', failure: 'credit' } as const;
  harness.put('spent', { ...DEAD, ...childOf('root', '/root/spent'), fault: spent });
  const agents = await harness.verdicts();
  const chosen = [agents.audit, agents.spent, agents.stranger];
  await revive(fleet, batchRequest(agents.audit, 'Go on.', world.clock.now(), chosen), NO_PROMPTS);
  expect(harness.sent[0].text).toMatch(/^Your subagents \/root\/audit, \/root\/spent did not/);
});

test.each([
  [{ fault: { cause: 'provider-error', failure: 'credit' } }, /^Its root .* Top up/],
  [{ fault: { cause: 'refused' } }, /^Its root .* Sign in/],
  [{ driver }, /^Its root .* at work/],
])('Revive All does not tick a subagent whose root has %j', async (rootFacts, detail) => {
  const { world, fleet, agents } = await family(rootFacts);
  const time = { now: world.clock.now(), quietMinutes: 30 };
  const named = [agents.audit.key, agents.stranger.key];
  expect(await findCandidates(fleet, [agents.audit, agents.stranger], named, time)).toMatchObject([
    { wouldHelp: false, selected: false, detail: expect.stringMatching(detail) },
    { wouldHelp: true, selected: true },
  ]);
});
