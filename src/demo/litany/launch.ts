import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import type { Agent } from './agent';
import { isLockFree, underLock } from './lock';
import { jobCommand } from './processes';

/** Starts a detached driver unless the lock is busy, in which case its holder takes the mail. */
export async function launchDriver(agent: Agent): Promise<void> {
  const [program, ...args] = driverCommand(agent, 'detached');
  if (!isLockFree(agent.inbox)) return;
  mkdirSync(agent.steps, { recursive: true });
  const log = openSync(agent.logPath, 'a');
  const driver = spawn(program, args, { detached: true, stdio: ['ignore', 'ignore', log] });
  closeSync(log);
  await once(driver, 'spawn');
  driver.unref();
}

/** Drives until nothing is due, with errors on this terminal. Returns the exit code. */
export function driveInForeground(agent: Agent): number {
  const [program, ...args] = driverCommand(agent, leadsSession() ? 'detached' : 'foreground');
  const { status, error } = spawnSync(program, args, { stdio: 'inherit' });
  if (error) throw error;
  return status ?? 1;
}

/** Whether this process leads its session, as a detached one does. The engine's setpgid then fails. */
function leadsSession(): boolean {
  if (process.platform !== 'linux') return false;
  const [, , , session] = readFileSync('/proc/self/stat', 'utf8')
    .replace(/^.*\) /s, '')
    .split(' ');
  return Number(session) === process.pid;
}

function driverCommand(agent: Agent, mode: 'detached' | 'foreground'): [string, ...string[]] {
  return underLock(agent.inbox, jobCommand('drive', agent.workspace.path, agent.id, mode));
}
