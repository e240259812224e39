import { basename, isAbsolute } from 'node:path';
import { ifReadable } from '../../system/files';
import type { Machine } from '../../system/machine';
import { isWithin } from '../../system/paths';
import { isRunning, type Process, type ProcessTable } from '../../system/processes';
import { isInterrupted, type Agent, type Call, type LeftoverProcess } from '../model/vocabulary';
import { oneLine } from '../wording/text';
import { Journal } from './journal';

/** A tool starts this soon after the entry that calls it, give or take the clocks' rounding. */
const START_RANGE_MS = [-1500, 5000] as const;
/** Two readings of one process's start differ by less than this. */
const SAME_START_MS = 1500;

type Located = Process & { folder: string };

/**
 * A tool can outlive its driver. Answers for each agent in turn, from one listing of the processes.
 * A revival answers the interrupted call, so from then on its processes are known from the journal.
 */
export async function findLeftovers(
  agents: readonly (Agent | undefined)[],
  { processes, env }: Machine,
): Promise<LeftoverProcess[][]> {
  const journal = new Journal(env);
  const running = agents.some((agent) => agent && isInterrupted(agent))
    ? await processes.list(true).catch(() => [])
    : [];
  const located = running
    .filter(({ pid }) => pid !== process.pid)
    .map((found) => ({ ...found, folder: processes.cwdOf(found.pid) ?? '' }));
  const hasAttempts = journal.index();
  const answers: LeftoverProcess[][] = [];
  for (const agent of agents) {
    const attempts =
      agent && hasAttempts(agent.key) ? ifReadable(() => journal.attempts(agent.key)) : null;
    const leftovers = [
      ...(attempts ?? [])
        .flatMap((one) => one.leftovers)
        .filter((one) => stillRuns(one, processes)),
      ...(agent && isInterrupted(agent) ? await leftoversOf(agent, located, processes) : []),
    ];
    answers.push([...new Map(leftovers.map((leftover) => [leftover.pid, leftover])).values()]);
  }
  return answers;
}

function stillRuns({ pid, startedAt }: LeftoverProcess, processes: ProcessTable): boolean {
  const drift = (processes.startTimeOf(pid) ?? NaN) - (startedAt ?? NaN);
  return Math.abs(drift) < SAME_START_MS && isRunning(pid);
}

/** It is known by running in the agent's folder, with the call's command or from the call's moment. */
async function leftoversOf(
  { debt, worktree, toolMarker }: Agent,
  running: readonly Located[],
  processes: ProcessTable,
): Promise<LeftoverProcess[]> {
  if (debt?.shape !== 'tool-window' || worktree === null) return [];
  const leftovers: LeftoverProcess[] = [];
  for (const { pid, argv } of running.filter(({ folder }) => isWithin(folder, worktree))) {
    const startedAt = processes.startTimeOf(pid);
    const delay = (startedAt ?? NaN) - debt.since;
    const tooOld = delay < START_RANGE_MS[0];
    const startedWithCall = !tooOld && delay <= START_RANGE_MS[1];
    if (!startedWithCall && !debt.calls.some((call) => runsCommand(argv, call))) continue;
    // Agents that share a folder are told apart by the variable that each one's tools are given.
    const isOwn = toolMarker
      ? (await processes.variables(pid, [toolMarker.name]))?.[toolMarker.name] === toolMarker.value
      : !tooOld;
    if (isOwn) leftovers.push({ pid, command: shortCommand(argv), startedAt });
  }
  return leftovers;
}

/** Matches whole words, so that `ls` is not found in `gopls`. A shortened input may end mid-word. */
function runsCommand(argv: readonly string[], { input }: Call): boolean {
  const command = ` ${oneLine(argv.join(' '), 1000)} `;
  const wanted = input.endsWith('…') ? input.slice(0, -1) : `${input} `;
  return input !== '' && (command.includes(` ${wanted}`) || command.includes(`/${wanted}`));
}

/** Folders would crowd out the names that tell a person which process this is. */
function shortCommand(argv: readonly string[]): string {
  const isPath = (word: string): boolean => isAbsolute(word) && !/\s/.test(word);
  return oneLine(argv.map((word) => (isPath(word) ? basename(word) : word)).join(' '), 80);
}
