import { minutes } from '../../minutes';
import type { Agent } from '../agent';
import { usageOf } from '../response';
import { setScript } from '../script';
import type { Workspace } from '../workspace';
import { addTurn, startAgent } from './history';

/** Adds an agent that loses its driver to SIGKILL in the middle of a tool call, 20 seconds in. */
export function addBackfill(workspace: Workspace): Agent {
  const goal =
    'Backfill `orders.currency` on staging.\n\n- Work in batches.\n- Never lock the table.';
  const agent = startAgent(workspace, { name: 'backfill', goal, ageMs: minutes(34) });
  addTurn(agent, 33, {
    thinking: 'The batch size depends on how many rows are empty, so count them first.',
    command: 'psql -tc "select count(*) from orders where currency is null"',
    output: '1284410\n',
    tokens: 21_300,
  });
  addTurn(agent, 0, {
    text: 'About **1.3 million** rows are empty. I will go one year at a time, oldest first.',
    command: 'bin/backfill-currency --year 2023',
    output: 'updated 402,118 rows in 81 batches\n',
    tokens: 58_900,
  });
  setScript(agent, [
    {
      kind: 'tool',
      ms: 3000,
      input: { command: 'bin/backfill-currency --year 2024' },
      runMs: 6000,
      output: 'updated 431,870 rows in 87 batches\n',
      usage: usageOf(76_400),
    },
    {
      kind: 'tool',
      ms: 3000,
      text: 'Two years are done and replication lag is flat. One to go.',
      input: { command: 'bin/backfill-currency --year 2025' },
      runMs: 300_000,
      dieAfterMs: 7500,
      usage: usageOf(84_200),
    },
    {
      kind: 'tool',
      ms: 3000,
      thinking: 'The last command may have finished without me. Counting is safer than rerunning.',
      text: 'I was cut off during the last batch, so I will check what is left.',
      input: { command: 'psql -tc "select count(*) from orders where currency is null"' },
      runMs: 4000,
      output: '0\n',
    },
    {
      kind: 'answer',
      ms: 3000,
      text: 'The backfill is **complete**: all 1,284,410 rows now have a currency.',
    },
  ]);
  return agent;
}
