/** The engine never clears a `budget-exhausted` mark. What lets an agent go on is its config. */

import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Disk } from '../../../../src/demo/litany/disk';
import type { Agent } from './workspace';

/** Acts as if `workflow.yaml` had been given enough budget for this agent. */
export function raiseBudget(agent: Agent): void {
  new Disk(agent.workspace.path, 0).write(flagPath(agent, 'raised'), '');
}

/** Applies a raised budget. litany follows the config's tip, and lernie only on a retarget. */
export function followConfig(agent: Agent): void {
  const follows = agent.unmark('retarget') || agent.workspace.namespace === 'litany';
  if (follows && existsSync(flagPath(agent, 'raised')))
    renameSync(flagPath(agent, 'raised'), flagPath(agent, 'funded'));
}

export function isOverBudget(agent: Agent): boolean {
  if (existsSync(flagPath(agent, 'funded'))) return false;
  return agent.workspace.repository.resolve(agent.markRef('budget-exhausted')) !== null;
}

export function exhaustBudget(agent: Agent): void {
  rmSync(flagPath(agent, 'funded'), { force: true });
  agent.mark('budget-exhausted');
}

function flagPath({ workspace, id }: Agent, flag: 'raised' | 'funded'): string {
  return join(workspace.standInFolder, `${id}.${flag}`);
}
