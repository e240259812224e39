import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { recordStop } from './endings';
import { launchDriver } from './launch';
import { holdsLock } from './lock';
import { signal, standInProcesses } from './processes';
import { Workspace, type Agent } from './workspace';

const STOP_PATIENCE_MS = 5000;

export function findAgent(path: string, wanted: string, by: 'id' | 'id or name' = 'id'): Agent {
  const workspace = Workspace.open(path);
  if (wanted.includes('/') || /^\.{0,2}$/.test(wanted)) {
    throw new Error(`agent id "${wanted}" is not a single path component`);
  }
  const ids = workspace.agentIds();
  if (ids.includes(wanted)) return workspace.agent(wanted);
  const candidates = by === 'id' ? [] : ids.map((id) => workspace.agent(id));
  const [match, ...others] = candidates.filter((agent) => agent.name() === wanted);
  if (!match) throw new Error(`no agent "${wanted}" in this workspace`);
  if (others.length > 0) throw new Error(`the name "${wanted}" is ambiguous; give an id`);
  return match;
}

/** Deposits first, so a launch that fails leaves the mail queued. */
export async function message(agent: Agent, text: string, from?: string): Promise<void> {
  const hadFailed = lastCallFailed(agent);
  agent.deposit(text, { from });
  await launchDriver(agent);
  if (hadFailed) {
    const warning = 'latest model call failed; the message is queued all the same';
    console.error(`${agent.workspace.namespace}: ${agent.id}: ${warning}`);
  }
}

/** A lock holder that is not a stand-in driver is left be. */
export async function stop({ workspace, id }: Agent, withDescendants: boolean): Promise<void> {
  const drivers = (await standInProcesses(workspace.path)).filter(({ job }) => job === 'drive');
  const family = workspace
    .agentIds()
    .filter((other) => other === id || (withDescendants && other.startsWith(`${id}-`)))
    .map((other) => workspace.agent(other))
    .filter(({ inbox }) => existsSync(inbox));
  await Promise.all(
    family.flatMap((agent) =>
      drivers.filter(({ pid }) => holdsLock(pid, agent.inbox)).map(({ pid }) => end(pid, agent)),
    ),
  );
}

async function end(driver: number, agent: Agent): Promise<void> {
  const deadline = Date.now() + STOP_PATIENCE_MS;
  signal(driver, 'SIGTERM');
  while (holdsLock(driver, agent.inbox)) {
    if (Date.now() > deadline) signal(driver, 'SIGKILL');
    await sleep(20);
  }
  // A driver records its own stop, unless it was ended before it could.
  if (agent.workspace.repository.resolve(agent.markRef('abandoned')) !== agent.tip())
    recordStop(agent);
}

function lastCallFailed(agent: Agent): boolean {
  const response = join(agent.newestStepPath(), 'response.json');
  if (!existsSync(response)) return false;
  return /"type":"error".*\n{"type":"end"}\n$/.test(readFileSync(response, 'utf8'));
}
