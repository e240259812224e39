import { minutes } from '../../minutes';
import type { Agent } from '../agent';
import { usageOf } from '../response';
import { setScript, type ToolStep } from '../script';
import type { Workspace } from '../workspace';
import { addTurn, startAgent } from './history';

export const KEPT_ALIVE = 'reindex';

/** Adds the agent that is kept alive. Its driver is killed 8 seconds in, and again after its revival. */
export function addReindex(workspace: Workspace): Agent {
  const goal = 'Rebuild the search index, one shard at a time.';
  const agent = startAgent(workspace, { name: KEPT_ALIVE, goal, ageMs: minutes(26) });
  addTurn(agent, 0, {
    text: 'There are four shards. I will start with the smallest.',
    command: 'bin/reindex --shard 1',
    output: 'indexed 88,410 documents\n',
    tokens: 17_800,
  });
  setScript(agent, [
    killedIn(shard(2, 'On to the second.')),
    shard(2, 'I was cut off. Indexing a shard twice does no harm, so I will run it again.'),
    killedIn(shard(3, 'Two shards are left.')),
    shard(3, 'I was cut off again, in the third shard.'),
    shard(4, 'Now the last.'),
    { kind: 'answer', ms: 3000, text: 'All **four shards** are rebuilt.' },
  ]);
  return agent;
}

function shard(number: number, text: string): ToolStep {
  return {
    kind: 'tool',
    ms: 3000,
    text,
    input: { command: `bin/reindex --shard ${number}` },
    runMs: 12_000,
    output: `indexed ${90 + number * 7},120 documents\n`,
    usage: usageOf(number * 14_000),
  };
}

/** The tool ends just after its driver, since Keep Alive waits for one that still runs. */
function killedIn(step: ToolStep): ToolStep {
  return { ...step, dieAfterMs: 5000, runMs: 5200 };
}
