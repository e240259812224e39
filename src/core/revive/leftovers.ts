import { basename, isAbsolute } from 'node:path';
import { errorMessage } from '../../system/errors';
import { warnOnce } from '../../system/log';
import { isWithin } from '../../system/paths';
import { isRunning, type Process, type ProcessTable } from '../../system/processes';
import { isInterrupted, type Agent, type Call, type LeftoverProcess } from '../model/vocabulary';
import type { Fleet } from '../monitor/fleet';
import { oneLine } from '../wording/text';
import { Journal } from './journal';

/**
 * When a tool's process starts, counted from the entry that calls it. Rounding can put it a little
 * before.
 */
const START_RANGE_MS = [-1500, 5000] as const;
/** Two readings of one process's start differ by less than this. */
export const SAME_START_MS = 1500;

type Located = Process & { folder: string };

/**
 * Returns, for each agent, the processes that its interrupted tool call may have left running.
 * A revival gives that call a result, so from then on they are known from the journal.
 */
export async function findLeftovers(
  agents: readonly (Agent | undefined)[],
  fleet: Fleet,
): Promise<LeftoverProcess[][]> {
  const { processes, env, log } = fleet.machine;
  const journal = new Journal(env, log);
  const running = agents.some((agent) => agent && isInterrupted(agent))
    ? await processes.list(true).catch((error: unknown) => {
        warnOnce(log, `Leftover processes cannot be searched for: ${errorMessage(error)}.`);
        return [];
      })
    : [];
  const located = possibleTools(running, fleet).map((found) => ({
    ...found,
    folder: processes.cwdOf(found.pid) ?? '',
  }));
  const answers: LeftoverProcess[][] = [];
  for (const agent of agents) {
    const attempts = agent ? journal.readableAttempts(agent.key) : [];
    const leftovers = [
      ...attempts.flatMap((one) => one.leftovers).filter((one) => stillRuns(one, processes)),
      ...(agent && isInterrupted(agent) ? await leftoversOf(agent, located, processes) : []),
    ];
    answers.push([...new Map(leftovers.map((leftover) => [leftover.pid, leftover])).values()]);
  }
  return answers;
}

/** Leaves out this process, every live driver, and the harnesses' own processes, which share the agents' folders. */
function possibleTools(running: readonly Process[], fleet: Fleet): Process[] {
  if (running.length === 0) return [];
  const harnesses = fleet.localHarnesses();
  const drivers = new Set(
    fleet.agents().map(({ driver }) => driver.kind === 'alive' && driver.pid),
  );
  return running.filter(
    ({ pid, argv }) =>
      pid !== process.pid &&
      !drivers.has(pid) &&
      !harnesses.some((harness) => harness.isOwnProcess?.(argv)),
  );
}

function stillRuns({ pid, startedAt }: LeftoverProcess, processes: ProcessTable): boolean {
  const drift = (processes.startTimeOf(pid) ?? NaN) - (startedAt ?? NaN);
  return Math.abs(drift) < SAME_START_MS && isRunning(pid);
}

/**
 * The processes in the agent's folder that run the call's command, or started when the call did.
 */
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

/**
 * Whether a process runs the call's command. Whole words are matched, so `ls` is not found in
 * `gopls`, but a shortened input may end mid-word.
 */
function runsCommand(argv: readonly string[], { input }: Call): boolean {
  const command = ` ${oneLine(argv.join(' '), 1000)} `;
  const wanted = input.endsWith('…') ? input.slice(0, -1) : `${input} `;
  return input !== '' && (command.includes(` ${wanted}`) || command.includes(`/${wanted}`));
}

/** A command line without its folders, which would crowd out the names that identify it. */
function shortCommand(argv: readonly string[]): string {
  const isPath = (word: string): boolean => isAbsolute(word) && !/\s/.test(word);
  return oneLine(argv.map((word) => (isPath(word) ? basename(word) : word)).join(' '), 80);
}
