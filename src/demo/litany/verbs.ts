import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Agent } from './agent';
import { recordStop } from './endings';
import { launchDriver } from './launch';
import { holdsLock } from './lock';
import { signal, standInProcesses } from './processes';

const STOP_TIMEOUT_MS = 5000;

/** Deposits a message and starts a driver. If that fails, the mail stays queued. */
export async function message(agent: Agent, text: string, from?: string): Promise<void> {
  await launchDriver(agent.deposit(text, { from }));
}

/** Stops the stand-in's drivers of these agents. Any other holder of a lock is left alone. */
export async function stop(agents: readonly Agent[]): Promise<void> {
  await Promise.all(agents.filter(({ inbox }) => existsSync(inbox)).map(stopOne));
}

/** An agent and its descendants. */
export function familyOf({ workspace, id }: Agent): Agent[] {
  return workspace
    .agentIds()
    .filter((other) => other === id || other.startsWith(`${id}-`))
    .map((other) => workspace.agent(other));
}

async function stopOne(agent: Agent): Promise<void> {
  const processes = await standInProcesses(agent.workspace.path);
  const driver = processes.find(
    ({ job, pid }) => job === 'drive' && holdsLock(pid, agent.inbox),
  )?.pid;
  if (driver === undefined) return;
  const deadline = Date.now() + STOP_TIMEOUT_MS;
  signal(driver, 'SIGTERM');
  while (holdsLock(driver, agent.inbox)) {
    if (Date.now() > deadline) signal(driver, 'SIGKILL');
    await sleep(20);
  }
  // A driver records its own stop, unless it was ended before it could.
  if (agent.workspace.repository.resolve(agent.markRef('abandoned')) !== agent.tip())
    recordStop(agent);
}
