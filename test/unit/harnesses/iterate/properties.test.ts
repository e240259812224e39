import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseEvent } from '../../../../src/harnesses/iterate/events';
import { AgentFold } from '../../../../src/harnesses/iterate/fold';
import { observe as observeStream } from '../../../../src/harnesses/iterate/observe';
import { deployed } from '../../../support/iterate';
import { SimulatedAgent } from '../../../support/stand-ins/iterate/agent';

import { STATES, history, verdictOf } from '../../../support/properties';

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

test('every prefix of a stream has a verdict at any time, and an open request that has not expired is no orphan', () => {
  fc.assert(
    fc.property(
      iterateHistory,
      fc.constantFrom('A', 'B'),
      fc.nat(2_000_000),
      (play, generation, now) => {
        const fold = new AgentFold(generation);
        for (const event of play(new SimulatedAgent(generation, '/agents/a', () => 1)).events) {
          fold.take(parseEvent(event)!);
          const { state, orphan } = verdictOf(
            observeStream(fold, { id: 'a', project: 'p', parent: null, name: 'a', now, skew: 0 }),
          );
          expect(STATES).toContain(state);
          if (fold.loop.open && now <= fold.loop.open.expiresAt)
            expect([state, orphan]).toEqual(['streaming', null]);
        }
      },
    ),
  );
});

test('a stream followed as it grows comes to the same as one read whole', async () => {
  const { world, server, remote, fleet, look } = await deployed('A');
  await fc.assert(
    fc.asyncProperty(fc.array(iterateHistory, { minLength: 2, maxLength: 3 }), async (pieces) => {
      server.projects.get('shop')?.clear();
      await look();
      const agent = server.spawn('shop', 'a');
      for (const play of pieces) {
        play(agent);
        await look();
      }
      const fresh = world.fleet({ remotes: [remote] });
      await fresh.settle();
      expect(fleet.agents()).toEqual(fresh.agents());
      fresh.close();
    }),
    { numRuns: 25 },
  );
});
