import { basename, isAbsolute } from 'node:path';
import { errorMessage } from '../../system/errors';
import { warnOnce } from '../../system/log';
import { isWithin } from '../../system/paths';
import { isRunning, type Process, type ProcessTable } from '../../system/processes';
import type { ToolMarker } from '../model/harness';
import { isInterrupted, type Agent, type Call, type LeftoverProcess } from '../model/vocabulary';
import type { Fleet } from '../monitor/fleet';
import { oneLine } from '../wording/text';
import { Journal } from './journal';
import { Kinship } from './kinship';

/**
 * When a tool's process starts, counted from the entry that calls it. Rounding can put it a little
 * before.
 */
const START_RANGE_MS = [-1500, 5000] as const;
/** Two readings of one process's start differ by less than this. */
export const SAME_START_MS = 1500;
const COMMAND_LENGTH = 80;
/** For more agents than this, listing the journal costs less than looking for each one's file. */
const MANY_AGENTS = 500;

/**
 * Returns, for each agent, the processes that its interrupted tool call may have left running, each
 * after its parent. A revival gives that call a result, so from then on they are known from the
 * journal. `known` adds those of an earlier search for the same agent.
 */
export async function findLeftovers(
  agents: readonly (Agent | undefined)[],
  fleet: Fleet,
  known: readonly LeftoverProcess[] = [],
): Promise<LeftoverProcess[][]> {
  const { processes, env, log } = fleet.machine;
  const journal = new Journal(env, log);
  if (!processes.canSearch) return agents.map(() => []);
  const running = agents.some((agent) => agent && isInterrupted(agent))
    ? await processes.list(true).catch((error: unknown) => {
        warnOnce(log, `Leftover processes cannot be searched for: ${errorMessage(error)}.`);
        return [];
      })
    : [];
  await processes.locate(
    running.map(({ pid }) => pid),
    true,
  );
  let isRead = running.length > 0;
  const located = running.map((found) => ({ ...found, folder: processes.cwdOf(found.pid) ?? '' }));
  const attemptsOn =
    agents.length > MANY_AGENTS ? journal.lookUpMany() : journal.readableAttempts.bind(journal);
  let kinship: Kinship | undefined;
  const answers: LeftoverProcess[][] = [];
  for (const agent of agents) {
    const journalled = agent ? attemptsOn(agent.key) : [];
    const recorded = [...known, ...journalled.flatMap((one) => one.leftovers)];
    if (!isRead && recorded.some(({ pid }) => isRunning(pid))) {
      await processes.refresh(recorded.map(({ pid }) => pid));
      isRead = true;
    }
    const earlier = recorded.filter((one) => stillRuns(one, processes));
    const folder = agent && isInterrupted(agent) ? agent.worktree : null;
    const inFolder = folder === null ? [] : located.filter((one) => isWithin(one.folder, folder));
    if (!agent || earlier.length + inFolder.length === 0) answers.push([]);
    else {
      kinship ??= new Kinship(fleet);
      answers.push(await new ToolSearch(agent, fleet, kinship).among(inFolder, earlier));
    }
  }
  return answers;
}

function stillRuns({ pid, startedAt }: LeftoverProcess, processes: ProcessTable): boolean {
  const drift = (processes.startTimeOf(pid) ?? NaN) - (startedAt ?? NaN);
  return Math.abs(drift) < SAME_START_MS && isRunning(pid);
}

/** A process is the agent's tool, or may be, or is not. */
type Match = 'proven' | 'alike' | null;

/** Tells one agent's tool from the other processes in its folder. */
class ToolSearch {
  private readonly processes: ProcessTable;
  private readonly marker: ToolMarker | undefined;
  private readonly isMarkerProof: boolean;

  constructor(
    private readonly agent: Agent,
    fleet: Fleet,
    private readonly kinship: Kinship,
  ) {
    const harness = fleet.localHarnesses().find(({ name }) => name === agent.harness);
    const marker = harness?.toolMarkerOf?.(agent.id);
    this.processes = fleet.machine.processes;
    this.marker = marker;
    // If Foundling has the marker too, so may the editor and all that it runs.
    const isInherited = marker?.names.some((name) => fleet.machine.env[name] === marker.value);
    this.isMarkerProof = !isInherited && agent.driver.kind !== 'unknown';
  }

  async among(
    inFolder: readonly Process[],
    earlier: readonly LeftoverProcess[],
  ): Promise<LeftoverProcess[]> {
    const { kinship, processes } = this;
    const found = { proven: new Set<number>(), alike: new Set<number>() };
    for (const { pid, stamp } of earlier.filter(({ pid }) => !kinship.isSpared(pid))) {
      const isProven = stamp === (await processes.startStampOf(pid));
      const match = isProven ? 'proven' : await this.matchByMarker(pid);
      if (match) found[match].add(pid);
    }
    for (const one of inFolder.filter(({ pid }) => !kinship.isSpared(pid))) {
      const match = await this.matchOf(one);
      if (match) found[match].add(one.pid);
    }
    const proven = new Set(kinship.withOffspring([...found.proven]));
    const { debt } = this.agent;
    const calls = debt?.shape === 'tool-window' ? debt.calls : [];
    const leftovers: LeftoverProcess[] = [];
    for (const pid of new Set([...proven, ...found.alike])) {
      const startedAt = processes.startTimeOf(pid);
      const stamp = proven.has(pid) && startedAt !== null && (await processes.startStampOf(pid));
      const command = shortCommand(processes.argvOf(pid) ?? [], calls);
      leftovers.push({ pid, command, startedAt, ...(stamp ? { stamp } : {}) });
    }
    return leftovers;
  }

  private async matchOf({ pid, argv }: Process): Promise<Match> {
    const { debt } = this.agent;
    if (debt?.shape !== 'tool-window') return null;
    const delayOf = (one: number): number => (this.processes.startTimeOf(one) ?? NaN) - debt.since;
    const isOlder = (one: number): boolean => delayOf(one) < START_RANGE_MS[0];
    const runsCall = debt.calls.some((call) => runsCommand(argv, call));
    if (isOlder(pid) && !runsCall) return null;
    const match = await this.matchByMarker(pid);
    const fitsCall = runsCall || delayOf(pid) <= START_RANGE_MS[1];
    if (match === 'alike') return !isOlder(pid) && fitsCall ? match : null;
    if (match === null || runsCall) return match;
    // A server that an earlier call left in the background has the marker, and so have its workers.
    for (const ancestor of this.kinship.ancestorsOf(pid).filter(isOlder))
      if ((await this.matchByMarker(ancestor)) === 'proven') return null;
    // A subagent has its root's marker, and so has all that the root or a sibling started since.
    return fitsCall || this.marker?.value === this.agent.id ? match : 'alike';
  }

  private async matchByMarker(pid: number): Promise<Match> {
    if (!this.marker) return 'alike';
    const { names, value, always } = this.marker;
    const variables = await this.processes.variables(pid, names);
    if (variables === null && !this.processes.isExact) return 'alike';
    const values = Object.values(variables ?? {});
    if (values.includes(value)) return this.isMarkerProof ? 'proven' : 'alike';
    return always || values.some(Boolean) ? null : 'alike';
  }
}

/**
 * Whether a process runs the call's command. Whole words are matched, so `ls` is not found in
 * `gopls`, but a shortened input may end mid-word. Quotes are ignored, since a harness that wraps
 * the command in a script of its own adds some.
 */
function runsCommand(argv: readonly string[], { input }: Call): boolean {
  const unquoted = (text: string): string => text.replace(/['"]/g, '');
  const command = unquoted(` ${oneLine(argv.join(' '), 4000)} `);
  const wanted = unquoted(input.endsWith('…') ? input.slice(0, -1) : `${input} `);
  return wanted.trim() !== '' && (command.includes(` ${wanted}`) || command.includes(`/${wanted}`));
}

/**
 * A command line without its folders, which would crowd out the names that identify it. A long
 * wrapper is cut down to the call that it runs.
 */
function shortCommand(argv: readonly string[], calls: readonly Call[]): string {
  const isPath = (word: string): boolean => isAbsolute(word) && !/\s/.test(word);
  const words = argv.map((word) => (isPath(word) ? basename(word) : word));
  const call =
    words.join(' ').length > COMMAND_LENGTH && calls.find((one) => runsCommand(argv, one));
  return oneLine((call ? [words[0], '…', call.input] : words).join(' '), COMMAND_LENGTH);
}
