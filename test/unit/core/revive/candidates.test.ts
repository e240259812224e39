import { expect, test } from 'vitest';
import type { OutcomeFacts } from '../../../../src/core/model/outcome';
import { batchRequest } from '../../../../src/core/revive/batch';
import { findCandidates } from '../../../../src/core/revive/candidates';
import { nextStepAfter } from '../../../../src/core/revive/next-step';
import { batchReport, outcomeOf } from '../../../../src/core/wording/outcomes';
import { agent } from '../../../support/agents';
import { calling } from '../../../support/dsh';
import { asked, inToolCall } from '../../../support/litany';
import { HOUR, World } from '../../../support/world';

async function candidatesOf(world: World, named: string[] = []) {
  const fleet = world.fleet();
  await fleet.settle();
  const alarms = fleet.agents().filter(({ attention }) => attention);
  const keys = alarms.filter(({ name }) => named.includes(name)).map(({ key }) => key);
  const time = { now: world.clock.now(), quietMinutes: 30 };
  const candidates = await findCandidates(fleet, alarms, keys, time);
  return Object.fromEntries(candidates.map((candidate) => [candidate.agent.name, candidate]));
}

function mixedFleet() {
  const world = new World();
  world.program('litany', 'true');
  const ws = world.workspace();
  inToolCall(ws, 'killed');
  asked(ws, 'spent').fail({ kind: 'auth', message: '403: Your credit balance is too low.' });
  inToolCall(ws, 'held').hold({ tool_use_id: 't1', tool: 'bash', reason: 'risky' });
  asked(world.workspace({ ageMs: 8 * 24 * HOUR }, 'attic'), 'old');
  return world;
}

test('Revive All selects recent alarms that need only a message, and says what the others need', async () => {
  expect(await candidatesOf(mixedFleet())).toMatchObject({
    killed: { selected: true, wouldHelp: true, detail: 'Interrupted: bash (make test).' },
    old: { selected: false, wouldHelp: true },
    spent: { selected: false, wouldHelp: false, detail: expect.stringContaining('Top up') },
    held: { selected: false, wouldHelp: false, detail: expect.stringContaining('It is waiting') },
  });
});

test('from a notification it selects only those named, however old, if a message would help', async () => {
  expect(await candidatesOf(mixedFleet(), ['old', 'spent'])).toMatchObject({
    killed: { selected: false },
    old: { selected: true },
    spent: { selected: false },
  });
});

test('a missing program rules out its own sources, and is an error if that leaves nobody', async () => {
  const world = new World();
  inToolCall(world.workspace(), 'killed');
  await expect(candidatesOf(world)).rejects.toThrow(/litany/);
  world.program('litany', 'true');
  calling(world, 'session');
  expect(await candidatesOf(world)).toMatchObject({
    killed: { selected: true },
    session: { selected: false, wouldHelp: false, detail: expect.stringContaining('dsh') },
  });
});

test('choosing an agent that a message will not help counts as insisting', () => {
  const agents = [
    agent('died', { debt: { shape: 'mail' } }),
    agent('spent', { fault: { cause: 'provider-error', failure: 'credit' } }),
  ];
  expect(agents.map((one) => batchRequest(one, 'Go.', 0).evenIfItWontHelp)).toEqual([false, true]);
});

test('the report counts as revived only those that answered', () => {
  const reportOf = (...reasons: OutcomeFacts['reason'][]) =>
    batchReport(
      new Map(
        reasons.map((reason, n) => [
          agent(`a${n}`),
          outcomeOf(`a${n}`, { reason, delivery: 'none' }),
        ]),
      ),
    );
  expect(reportOf('answered', 'has-driver')).toMatchObject({
    summary: 'Revived 1 of 2 agents. 1 more needed no reviving.',
    allMended: true,
  });
  const { page, ...rest } = reportOf('answered', 'no-answer-yet', 'model-failed');
  expect(rest).toEqual({ summary: 'Revived 1 of 3 agents.', allMended: false });
  expect(page.match(/^\S.*/gm)).toEqual(['✓ a0', '… a1', '✗ a2']);
});

test.each<[OutcomeFacts, object]>([
  [{ reason: 'answered', delivery: 'delivered' }, { kind: 'none' }],
  [{ reason: 'has-driver', delivery: 'none' }, { kind: 'none' }],
  [{ reason: 'no-program', delivery: 'none' }, { kind: 'try-again' }],
  [{ reason: 'interrupted', delivery: 'unknown' }, { kind: 'read-log' }],
  [{ reason: 'no-driver', delivery: 'none', resumed: 'as-asked' }, { kind: 'read-log' }],
  [
    { reason: 'still-queued', delivery: 'none' },
    { kind: 'insist', override: { evenIfAlreadySent: true } },
  ],
  [
    { reason: 'would-not-help', delivery: 'none' },
    { kind: 'insist', override: { evenIfItWontHelp: true } },
  ],
  [
    { reason: 'would-not-help', delivery: 'none', parent: 'p' },
    { kind: 'revive-parent', parent: 'p' },
  ],
  [
    { reason: 'not-accepted', delivery: 'none', page: 'http://localhost/' },
    { kind: 'open-page', page: 'http://localhost/' },
  ],
])('after %j the next step is %j', (facts, step) => {
  expect(nextStepAfter(outcomeOf('a', facts))).toEqual(step);
});

test('an agent that hit a rate limit is offered with the advice to wait', async () => {
  const world = new World();
  world.program('litany', 'true');
  asked(world.workspace(), 'eager').fail({ kind: 'provider', status: 429, message: 'Slow down.' });
  expect((await candidatesOf(world)).eager.detail).toContain('Wait a moment, then revive it.');
});
