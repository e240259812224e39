import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judge } from '../../../../src/core/model/verdict';
import type { Observation } from '../../../../src/core/model/vocabulary';
import { parseEvent } from '../../../../src/harnesses/iterate/events';
import { AgentFold } from '../../../../src/harnesses/iterate/fold';
import { observe as observeStream } from '../../../../src/harnesses/iterate/observe';
import { deployed } from '../../../support/iterate';
import { history } from '../../../support/properties';
import { SimulatedAgent } from '../../../support/stand-ins/iterate/agent';

const iterateHistory = history<SimulatedAgent>([
  (agent, text) => agent.message(text),
  (agent) => agent.request(),
  (agent, text) => agent.answer(text),
  (agent, text) =>
    agent.settle(
      text.length % 2
        ? { status: 'failed', errorMessage: text }
        : { status: 'cancelled', reason: 'expired' },
    ),
  (agent, text) =>
    agent.append('agent/configured', { config: { [text]: 1, interpretResponses: false } }),
  (agent, text) =>
    agent.append('capability-host/script-run-requested', {
      code: text,
      executionId: 'agent-output:1',
    }),
  (agent, text) => agent.append(text.length % 2 ? 'agent/paused' : 'agent/resumed'),
]);

test('no prefix of any stream is an orphan within 30 s of its events, or while a request is open', () => {
  fc.assert(
    fc.property(
      iterateHistory,
      fc.constantFrom('A', 'B'),
      fc.oneof(fc.nat(30_000), fc.noBias(fc.nat(2_000_000))),
      (play, generation, now) => {
        const verdictOf = (seen: Observation) => judge(seen, { words: null }, {}, now);
        let [hasExpired, failures] = [false, 0];
        const fold = new AgentFold(generation);
        for (const event of play(new SimulatedAgent(generation, '/agents/a', () => 1)).events) {
          fold.apply(parseEvent(event)!);
          const { state, orphan } = verdictOf(
            observeStream(fold, {
              id: 'a',
              project: 'p',
              parent: null,
              listedTitle: null,
              path: 'a',
              now,
              skew: 0,
            }),
          );
          hasExpired ||= JSON.stringify(event.payload).includes('"reason":"expired"');
          failures += Number(JSON.stringify(event.payload).includes('"status":"failed"'));
          // A turn that the server has given up is late at once.
          if (now <= 30_000 && !hasExpired && failures < 3) expect(orphan).toBeNull();
          if (fold.loop.open && now <= fold.loop.open.expiresAt)
            expect([state, orphan]).toEqual(['streaming', null]);
        }
      },
    ),
  );
});

test.each(['A', 'B'] as const)(
  'in %s, a stream streams while a request is open, rests once answered, and is an orphan when left',
  async (generation) => {
    const { world, server, poll } = await deployed(generation);
    const steps = fc.array(fc.constantFrom('message', 'next', 'next', 5, 100, 700), {
      maxLength: 12,
    });
    const reached = new Set<string>();
    await fc.assert(
      fc.asyncProperty(steps, async (steps) => {
        server.projects.get('shop')?.clear();
        await poll();
        const agent = server.spawn('shop', 'a');
        // Only the steps move it, so the test knows its phase without asking the code under test.
        let [phase, askedAt] = ['new', 0];
        for (const step of steps) {
          if (typeof step === 'number') {
            world.clock.time += step * 1000;
          } else if (step === 'message' && phase !== 'open') {
            agent.message('Hello.');
            [phase, askedAt] = ['asked', world.clock.time];
          } else if (step === 'next' && phase === 'asked') {
            agent.request();
            phase = 'open';
          } else if (step === 'next' && phase === 'open') {
            agent.answer('Done.', 1000);
            phase = 'answered';
          }
          const { a } = await poll();
          const waited = (world.clock.time - askedAt) / 1000;
          const isLate = waited > (phase === 'open' ? 630 : 31);
          if (phase === 'new') expect(a.orphan).toBeNull();
          else if (phase === 'answered')
            expect(a).toMatchObject({ state: 'resting', orphan: null });
          else if (isLate) expect(a).toMatchObject({ orphan: 'mail', attention: true });
          else
            expect([a.state, a.orphan]).toEqual([phase === 'open' ? 'streaming' : 'working', null]);
          reached.add(['asked', 'open'].includes(phase) && isLate ? `${phase} late` : phase);
        }
      }),
      { numRuns: 30 },
    );
    expect(reached).toEqual(
      new Set(['new', 'asked', 'asked late', 'open', 'open late', 'answered']),
    );
  },
);

test('a stream followed as it grows comes to the same as one read whole', async () => {
  const { world, server, remote, fleet, poll } = await deployed('A');
  await fc.assert(
    fc.asyncProperty(fc.array(iterateHistory, { minLength: 2, maxLength: 3 }), async (pieces) => {
      server.projects.get('shop')?.clear();
      await poll();
      const agent = server.spawn('shop', 'a');
      for (const play of pieces) {
        play(agent);
        await poll();
      }
      const fresh = world.fleet({ remotes: [remote] });
      await fresh.settle();
      expect(fresh.agents()).toHaveLength(1);
      expect(fleet.agents()).toEqual(fresh.agents());
      fresh.close();
    }),
    { numRuns: 25 },
  );
});
