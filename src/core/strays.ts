import { basename, isAbsolute } from 'node:path';
import type { Process, ProcessTable } from '../system/processes';
import { isWithin } from '../system/paths';
import { describeCall } from './sentences';
import { oneLine } from './text';
import type { Agent } from './vocabulary';

/** A tool starts this soon after the entry that calls it, give or take the clocks' rounding. */
const START_RANGE_MS = [-1500, 5000] as const;
const STRAYS_NAMED = 3;

/** A process that an interrupted call may have left running. */
export interface Stray {
  pid: number;
  command: string;
}

/** A tool can outlive its driver. Answers for each agent in turn, from one listing of the processes. */
export async function findStrays(
  agents: readonly (Agent | undefined)[],
  processes: ProcessTable,
): Promise<Stray[][]> {
  const interrupted = agents.some((agent) => agent?.debt?.shape === 'tool-window');
  const running = interrupted ? await processes.list(true).catch(() => []) : [];
  const located = running
    .filter(({ pid }) => pid !== process.pid)
    .map((found) => ({ ...found, folder: processes.folderOf(found.pid) ?? '' }));
  return agents.map((agent) => (agent ? straysOf(agent, located, processes) : []));
}

/** It is known by running in the agent's folder, with the call's command or from the call's moment. */
function straysOf(
  { debt, worktree }: Agent,
  running: readonly (Process & { folder: string })[],
  processes: ProcessTable,
): Stray[] {
  if (debt?.shape !== 'tool-window' || worktree === null) return [];
  const commands = debt.calls
    .map(({ input }) => input.replace(/…$/, ''))
    .filter((input) => input !== '');
  return running.flatMap(({ pid, argv, folder }) => {
    if (!isWithin(folder, worktree)) return [];
    const command = oneLine(argv.join(' '), 1000);
    const delay = (processes.startOf(pid) ?? NaN) - debt.since;
    const onCue = delay >= START_RANGE_MS[0] && delay <= START_RANGE_MS[1];
    return onCue || commands.some((input) => command.includes(input))
      ? [{ pid, command: shortCommand(argv) }]
      : [];
  });
}

/** Folders would crowd out the names that tell a person which process this is. */
function shortCommand(argv: readonly string[]): string {
  const isPath = (word: string): boolean => isAbsolute(word) && !/\s/.test(word);
  return oneLine(argv.map((word) => (isPath(word) ? basename(word) : word)).join(' '), 80);
}

/** What to know before reviving an agent whose call was cut off. */
export function interruptionNotice(
  { debt, driver }: Agent,
  strays: readonly Stray[],
): string | null {
  if (debt?.shape !== 'tool-window' || driver.kind === 'alive') return null;
  return `${strayNotice(strays) ?? ''} Interrupted: ${debt.calls.map(describeCall).join(', ')}.`.trim();
}

export function strayNotice(strays: readonly Stray[]): string | null {
  if (strays.length === 0) return null;
  const named = strays.slice(0, STRAYS_NAMED).map(({ pid, command }) => `${pid} (${command})`);
  return `Its call may still be running, and could run twice: ${strays.length === 1 ? 'process' : 'processes'} ${named.join(', ')}.`;
}
