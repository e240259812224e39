import { expect, test } from 'vitest';
import { isMended, type OutcomeFacts } from '../../../../src/core/model/outcome';
import type { Agent, Fault } from '../../../../src/core/model/vocabulary';
import { reviveAll } from '../../../../src/core/revive/batch';
import { needsOnlyAMessage } from '../../../../src/core/revive/eligibility';
import { outcomeOf } from '../../../../src/core/wording/outcomes';
import { agent } from '../../../support/agents';

const THROTTLED: Fault = { cause: 'provider-error', failure: 'rate-limit' };

/** An orphan whose model is the first word of its name. */
const orphan = (name: string, fault: Fault | null = null) =>
  agent(name, {
    debt: { shape: 'mail' },
    fault,
    usage: { model: name.split(' ')[0], tokens: 1, window: null, compactAt: null },
  });

const outcome = (facts: Partial<OutcomeFacts>) =>
  outcomeOf('it', { reason: 'answered', delivery: 'delivered', ...facts });

/** Runs Revive All, with each revival left open until the test ends it. */
async function begin(agents: Agent[]) {
  const open = new Map<string, { end: (facts: object) => void; slow: () => void }>();
  const reasons: Record<string, string> = {};
  const cancelling = new AbortController();
  const done = reviveAll(agents, {
    revive: ({ name }, progress) =>
      new Promise((resolve) =>
        open.set(name, {
          end: (facts) => (open.delete(name), resolve(outcome(facts))),
          slow: () => progress(outcome({ reason: 'no-answer-yet' })),
        }),
      ),
    cancelled: cancelling.signal,
    report: ({ name }, { reason }) => (reasons[name] = reason),
  });
  const underWay = async () => (await new Promise(setImmediate), [...open.keys()]);
  return {
    cancel: () => cancelling.abort(),
    underWay,
    end: (name: string, facts = {}) => (open.get(name)!.end(facts), underWay()),
    slow: (name: string) => (open.get(name)!.slow(), underWay()),
    reasons: async () => (await done, agents.map(({ name }) => reasons[name])),
  };
}

test('three go at a time, a slow one gives up its place, and cancelling spares the rest', async () => {
  const run = await begin([1, 2, 3, 4, 5, 6].map((index) => orphan(`big ${index}`)));
  expect(await run.underWay()).toEqual(['big 1', 'big 2', 'big 3']);
  expect(await run.end('big 2')).toEqual(['big 1', 'big 3', 'big 4']);
  expect(await run.slow('big 1')).toEqual(['big 1', 'big 3', 'big 4', 'big 5']);
  run.cancel();
  expect(await run.reasons()).toEqual(['no-answer-yet', 'answered', ...Array(4).fill('cancelled')]);
  expect(await run.underWay()).not.toContain('big 6');
});

test('one agent of a failing provider goes first, and the rest follow its answer', async () => {
  const run = await begin([
    orphan('big-1 a', THROTTLED),
    orphan('big-1 b', THROTTLED),
    { ...orphan('big-2 c'), source: '/srv/meadow' },
    orphan('other d'),
  ]);
  expect(await run.underWay()).toEqual(['big-1 a', 'other d']);
  expect(await run.slow('big-1 a')).toEqual(['big-1 a', 'other d']);
  expect(await run.end('big-1 a')).toEqual(['other d', 'big-1 b', 'big-2 c']);
});

test('if the first is turned down the rest are spared, and other providers are not', async () => {
  const run = await begin([orphan('big a', THROTTLED), orphan('big b'), orphan('other c')]);
  await run.end('big a', { reason: 'model-failed', failure: 'rate-limit' });
  await run.end('other c');
  expect(await run.reasons()).toEqual(['model-failed', 'provider-failing', 'answered']);
});

test.each<Partial<OutcomeFacts>>([
  { reason: 'driver-ended' },
  { reason: 'model-failed', failure: 'overfull' },
])('a first try that says nothing of the provider passes the turn on: %j', async (facts) => {
  const run = await begin(['a', 'b', 'c'].map((name) => orphan(`big ${name}`, THROTTLED)));
  expect(await run.end('big a', facts)).toEqual(['big b']);
});

test('a provider that starts to fail is sent no more', async () => {
  const run = await begin([1, 2, 3, 4].map((index) => orphan(`big ${index}`)));
  expect(await run.end('big 1', { reason: 'model-failed', failure: 'refused' })).toEqual([
    'big 2',
    'big 3',
  ]);
});

test('only agents with nothing to mend first are offered', () => {
  const faults: (Fault | null)[] = [
    null,
    THROTTLED,
    { cause: 'refused' },
    { cause: 'truncated' },
    { cause: 'provider-error', failure: 'credit' },
    { cause: 'provider-error', failure: 'declined' },
  ];
  expect(faults.map((fault) => needsOnlyAMessage(orphan('big', fault)))).toEqual([
    true,
    true,
    ...Array(4).fill(false),
  ]);
});

test('an agent that recovered by itself counts as mended', () => {
  const reasons = [
    'answered',
    'recovered',
    'has-driver',
    'stopped-meanwhile',
    'no-driver',
  ] as const;
  expect(reasons.filter((reason) => isMended(outcome({ reason })))).toEqual(reasons.slice(0, 3));
});
