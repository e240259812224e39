/** Runs the actions that agents list. A stop goes in the journal, so that it never reads as a death. */

import { STOP, findAction, type ActionRequest, type ActionResult } from '../model/actions';
import { descendantsOf } from '../model/family';
import { Refusal } from '../model/harness';
import { agentKey, type Agent } from '../model/vocabulary';
import type { Fleet } from '../monitor/fleet';
import { GONE, actionUnavailable } from '../wording/sentences';
import { Journal } from './journal';

export async function runAction(
  fleet: Fleet,
  source: string,
  request: ActionRequest,
): Promise<ActionResult> {
  const { actions } = fleet.source(source);
  if (!actions) throw new Refusal(actionUnavailable(request.action, source));
  const run = (): Promise<ActionResult> => {
    const subject =
      request.agent === null ? `the host of ${source}` : agentKey(source, request.agent);
    fleet.machine.log.info(`Running the action ${request.action} on ${subject}.`);
    return actions.run(request, () => fleet.launchFor(source));
  };
  if (request.agent === null) return journalStop(fleet, await drivenByHost(fleet, source), run);

  const agent = await fleet.confirm({ source, id: request.agent });
  if (!agent) throw new Refusal(GONE);
  const action = findAction(agent, request.action);
  if (!action) throw new Refusal(actionUnavailable(request.action, agent.name));
  if (!action.readOnly) fleet.requireTrust();
  return action.id === STOP.id ? journalStop(fleet, drivenInFamily(fleet, agent), run) : run();
}

/** The agent and its descendants, leaving out those that are known to have no driver. */
function drivenInFamily(fleet: Fleet, { source, id }: Agent): Agent[] {
  const agents = fleet.agentsIn(source);
  const family = new Set([id, ...descendantsOf(id, agents)]);
  return agents.filter((agent) => family.has(agent.id) && agent.driver.kind !== 'gone');
}

async function drivenByHost(fleet: Fleet, source: string): Promise<Agent[]> {
  await fleet.poll();
  const pid = fleet.sources().find(({ location }) => location === source)?.host?.pid;
  return fleet
    .agentsIn(source)
    .filter(({ driver }) => driver.kind === 'alive' && driver.pid === pid);
}

/** Runs `stop`, and records before and after it that the person chose to stop these agents. */
async function journalStop(
  fleet: Fleet,
  agents: readonly Agent[],
  stop: () => Promise<ActionResult>,
): Promise<ActionResult> {
  const { machine } = fleet;
  const journal = new Journal(machine.env, machine.log);
  const at = machine.clock.now();
  const record = ({ key, newestRun: run, queued }: Agent, endedAt: number | null): void =>
    journal.setOwnStop(key, { at, endedAt, run, queued });
  for (const agent of agents) record(agent, null);
  let failed = true;
  try {
    const result = await stop();
    failed = false;
    return result;
  } finally {
    for (const agent of agents) {
      const after = (await fleet.recheck(agent)) ?? agent;
      // An agent that outlived a failed stop may die later, and must alarm then.
      if (failed && after.driver.kind !== 'gone') journal.setOwnStop(agent.key, null);
      else record(after, machine.clock.now());
    }
  }
}
