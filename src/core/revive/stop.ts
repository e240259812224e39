/** Stops agents at a person's request, and notes that in the journal so that it never reads as a death. */

import { descendantsOf } from '../model/family';
import type { Agent } from '../model/vocabulary';
import type { AgentRef, Fleet } from '../monitor/fleet';

/** Takes the agent's descendants along. */
export async function stopAgent(fleet: Fleet, target: AgentRef): Promise<void> {
  const { source, id } = target;
  const launch = fleet.launchFor(source);
  await fleet.recheck(target);
  const agents = fleet.agentsIn(source);
  const family = new Set([id, ...descendantsOf(id, agents)]);
  await journalled(
    fleet,
    agents.filter((agent) => family.has(agent.id) && agent.driver.kind !== 'gone'),
    () => fleet.source(source).stop?.(id, launch),
  );
}

/** Ends the host that Foundling started for a source, and with it the turns that it drives. */
export async function stopHost(fleet: Fleet, source: string): Promise<void> {
  await fleet.poll();
  const pid = fleet.sources().find(({ location }) => location === source)?.host?.pid;
  await journalled(
    fleet,
    fleet.agentsIn(source).filter(({ driver }) => driver.kind === 'alive' && driver.pid === pid),
    () => fleet.source(source).stopHost?.(),
  );
}

async function journalled(
  fleet: Fleet,
  agents: readonly Agent[],
  stop: () => Promise<void> | undefined,
): Promise<void> {
  const { journal, machine } = fleet;
  const at = machine.clock.now();
  const note = ({ key, newestRun: run, queued }: Agent, endedAt: number | null): void =>
    journal.setOwnStop(key, { at, endedAt, run, queued });
  for (const agent of agents) note(agent, null);
  let failed = true;
  try {
    await stop();
    failed = false;
  } finally {
    for (const agent of agents) {
      const after = (await fleet.recheck(agent)) ?? agent;
      // One that outlived a failed stop may die later, and must alarm then.
      if (failed && after.driver.kind !== 'gone') journal.setOwnStop(agent.key, null);
      else note(after, machine.clock.now());
    }
  }
}
