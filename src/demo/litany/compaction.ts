import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from './agent';
import { namesIn, nextCounter } from './disk';
import { usageOf } from './response';

/** Replaces all but the opening message and the latest model turn with a compactor's summary. */
export function compact(agent: Agent, summary: string): void {
  const counter = nextCounter(namesIn(join(agent.worktree, 'summary')));
  const goal = 'Summarise the work so far.';
  const compactor = agent.workspace.dispatch({
    name: `digest-${Number(counter)}`,
    goal,
    parent: agent,
    role: 'compactor',
    procedure: 'worker_flush',
  });
  compactor.mail(goal, { from: agent.id }).reply({ text: summary, usage: usageOf(24_000) });
  compactor.mark('returned');

  const entries = agent.transcript.entries();
  const latestTurn = entries.findLastIndex(({ kind }) => kind === 'model');
  const summarised = entries.slice(1, Math.max(latestTurn, 1));
  // The engine replays what it keeps, which writes those files anew.
  const kept = entries
    .slice(summarised.length + 1)
    .map(({ file }): [string, string] => [
      `messages/${file}`,
      readFileSync(join(agent.transcript.path, file), 'utf8'),
    ]);
  agent.commit(
    `compaction base [${compactor.id}]`,
    { [`summary/${counter}.md`]: summary, ...Object.fromEntries(kept) },
    summarised.map(({ file }) => `messages/${file}`),
  );
}
