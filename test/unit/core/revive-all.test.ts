import { expect, test } from 'vitest';
import type { Outcome } from '../../../src/core/revival';
import { reviveAll, type Campaign } from '../../../src/core/revive-all';
import { agent } from '../../support/agents';

const REVIVED: Outcome = { kind: 'revived', sentence: 'Revived.' };
const on = (model: string, index: number) =>
  agent(`${model} ${index}`, { usage: { model, tokens: 1, window: null, compactAt: null } });

async function run(agents: ReturnType<typeof agent>[], campaign: Partial<Campaign>) {
  const outcomes: Record<string, string> = {};
  await reviveAll(agents, {
    revive: async () => REVIVED,
    current: (same) => same,
    cancelled: () => false,
    report: ({ name }, { sentence }) => (outcomes[name] = sentence),
    ...campaign,
  });
  return agents.map(({ name }) => outcomes[name]);
}

test('three go at a time, and cancelling spares the rest', async () => {
  let [running, most, sent] = [0, 0, 0];
  const outcomes = await run(
    [0, 1, 2, 3, 4, 5, 6].map((index) => on('big-1', index)),
    {
      revive: async () => {
        sent++;
        most = Math.max(most, ++running);
        await new Promise(setImmediate);
        running--;
        return REVIVED;
      },
      cancelled: () => sent >= 5,
    },
  );
  expect(most).toBe(3);
  expect(outcomes.map((sentence) => sentence.split('.')[0])).toEqual([
    ...Array(5).fill('Revived'),
    'Cancelled',
    'Cancelled',
  ]);
});

test.each<[string, Partial<Campaign>]>([
  ['at once', { revive: async ({ name }) => ({ ...REVIVED, refused: name.startsWith('big') }) }],
  [
    'a moment later',
    {
      current: (sent) =>
        sent.name.startsWith('big')
          ? { ...sent, newestEntry: 'new', fault: { cause: 'refused' } }
          : sent,
    },
  ],
])('a provider that refuses %s is sent no more, and the others are', async (_, campaign) => {
  const outcomes = await run(
    [on('big-1', 0), on('big-1', 1), on('big-1', 2), on('big-2', 3), on('other-1', 4)],
    campaign,
  );
  expect(outcomes.slice(3)).toEqual([expect.stringContaining('started refusing'), 'Revived.']);
});
