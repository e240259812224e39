import { dirname, join } from 'node:path';
import type { Call } from '../../core/model/vocabulary';
import { statOf } from '../../system/files';
import { commitTime, type GitObjects } from '../../system/git-objects';
import { asString, parseObject } from '../../system/json';
import { decode } from '../../system/read';
import type { AgentPaths } from './agent-paths';
import { unlessCorrupt } from './branch-files';
import type { EngineName } from './discovery';
import type { WaitingMail } from './inbox';
import { AGENT_REFS, type Mark } from './ref-listing';
import type { Branch } from './refs';
import { MTIME_SLACK_MS, startOf, type Step } from './step';
import { isFinished, type Tail } from './tail';

/** A mark's file that is this much newer than the work it marks has been copied since. */
const PLAUSIBLE_DELAY_MS = 3_600_000;

/**
 * What an agent's marks say. A mark is a ref that the engine sets, and often leaves when it is out
 * of date.
 */
export interface Marks {
  hold: { call: Call; reason: string } | null;
  /** Its newest stop, which is `current` if nothing has run since. */
  stop: { at: number; current: boolean; commit: string; committedAt: number } | null;
  /** The engine that found its budget spent. */
  budgetSpent: EngineName | null;
  /** A change of config waits for its next driver, which removes the mark. */
  retargeting: boolean;
  conflicted: boolean;
  /** Whether it has ever deposited a result. It is `current` only for work that did not end well. */
  returned: 'never' | 'earlier' | 'current';
}

export const NO_MARKS: Marks = {
  hold: null,
  stop: null,
  budgetSpent: null,
  retargeting: false,
  conflicted: false,
  returned: 'never',
};

/** What has been read of an agent's files, against which its marks are dated. */
interface AgentFiles {
  paths: AgentPaths;
  worktree: string | null;
  tail: Tail;
  step: Step | null;
  inbox: readonly WaitingMail[];
}

export interface MarkOptions {
  /**
   * No mark is current for a driven agent, so reading its tip, a git process at each step, is
   * skipped.
   */
  driven: boolean;
  /** The stop that was read last time, whose commit need not be read again. */
  knownStop: Marks['stop'];
}

export async function readMarks(
  files: AgentFiles,
  { marks }: Branch,
  objects: GitObjects,
  { driven, knownStop }: MarkOptions,
): Promise<Marks> {
  const { held, abandoned, conflicted, returned, 'budget-exhausted': budget } = marks;
  if (!(held ?? abandoned ?? conflicted ?? returned ?? budget ?? marks.retarget)) return NO_MARKS;
  const endedWell = isFinished(files.tail) && !files.step?.cutShort;
  const needsTip = abandoned ?? budget ?? conflicted ?? (endedWell ? undefined : returned);
  const tip = needsTip && !driven ? await objects.read(AGENT_REFS + files.paths.id) : null;
  const isAtTip = (mark?: Mark): mark is Mark => tip !== null && mark?.target === tip.id;
  const isCurrent = (mark?: Mark): boolean =>
    tip !== null && isAtTip(mark) && !hasRunSince(mark, commitTime(tip), files);

  let stop: Marks['stop'] = null;
  if (abandoned) {
    const commit = abandoned.target;
    const committedAt =
      knownStop?.commit === commit ? knownStop.committedAt : await readCommitTime(commit, objects);
    const current = isCurrent(abandoned);
    const at = stopTime(abandoned, committedAt, current, files);
    stop = at > 0 ? { at, current, commit, committedAt } : null;
  }
  return {
    hold: held && !driven ? await readHold(held.target, files.tail.unanswered, objects) : null,
    stop,
    budgetSpent: isAtTip(budget) ? budget.engine : null,
    retargeting: marks.retarget !== undefined,
    conflicted: isAtTip(conflicted),
    returned: isCurrent(returned) ? 'current' : returned ? 'earlier' : 'never',
  };
}

/**
 * Returns when the agent was stopped: the time of the mark's own file. If that was packed or
 * copied, its time means nothing, and the time of the agent's last work is used.
 */
function stopTime(mark: Mark, committedAt: number, current: boolean, files: AgentFiles): number {
  const isDatable = current && hasOriginalTimes(files, committedAt);
  const stepAt = isDatable ? (files.step?.writtenAt ?? 0) : 0;
  const workedAt = Math.max(committedAt, stepAt);
  const markedAt = statOf(fileOf(mark, files))?.mtimeMs ?? Infinity;
  // Mail starts a driver, which may be stopped before it has done any work.
  const mailedAt = isDatable ? (files.inbox.findLast(({ at }) => at <= markedAt)?.at ?? 0) : 0;
  const isCopy = current && files.worktree !== null && !isDatable;
  if (isCopy || markedAt - Math.max(workedAt, mailedAt) > PLAUSIBLE_DELAY_MS) return workedAt;
  // A second stop at the same commit leaves the file as it is, so only its step dates it.
  const isRepeat = files.step?.ending.kind === 'killed' && stepAt > markedAt;
  return isRepeat ? stepAt : markedAt;
}

/** Whether a model call began after the mark was set. One that fails or is killed moves no tip. */
function hasRunSince(mark: Mark, committedAt: number, files: AgentFiles): boolean {
  const { step } = files;
  if (!step || step.ending.kind === 'complete' || !hasOriginalTimes(files, committedAt))
    return false;
  const file = fileOf(mark, files);
  const markedAt = statOf(file)?.mtimeMs;
  if (markedAt === undefined || markedAt < committedAt - MTIME_SLACK_MS) return false;
  // A second stop at the same commit leaves the file as it is, and changes only its folder.
  const markedAgainAt = step.ending.kind === 'killed' ? statOf(dirname(file))?.mtimeMs : 0;
  return startOf(step) > Math.max(markedAt, markedAgainAt ?? 0);
}

/**
 * Whether the worktree has its original file times. An entry that is newer than its commit is a
 * copy.
 */
function hasOriginalTimes({ worktree, tail }: AgentFiles, committedAt: number): boolean {
  return worktree !== null && tail.newestAt <= committedAt + MTIME_SLACK_MS;
}

function fileOf({ ref }: Mark, { paths }: AgentFiles): string {
  return join(paths.workspace, 'repo.git', ref);
}

async function readCommitTime(commit: string, objects: GitObjects): Promise<number> {
  const object = await objects.read(commit).catch(unlessCorrupt);
  return object ? commitTime(object) : 0;
}

/** Reads a hold as strictly as the engine, which ignores one that lacks a field. */
async function readHold(
  blob: string,
  unanswered: readonly Call[],
  objects: GitObjects,
): Promise<Marks['hold']> {
  const object = await objects.read(blob).catch(unlessCorrupt);
  const hold = parseObject(object ? decode(object.bytes) : '');
  const call = unanswered.find(({ id }) => id === hold.tool_use_id);
  const reason = asString(hold.reason);
  return call && reason !== null && asString(hold.tool) !== null ? { call, reason } : null;
}
