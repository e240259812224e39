import { join } from 'node:path';
import type { Quote } from '../../core/model/vocabulary';
import { nonBlankLines, oneLine } from '../../core/wording/text';
import { listNames } from '../../system/files';
import { GitError, type GitObjects } from '../../system/git-objects';
import type { FileText } from '../../system/read';
import { unreadable } from '../kit/quote';
import type { AgentPaths } from './agent-paths';
import { openBranch, type BranchFiles } from './branch-files';
import { readInbox, type WaitingMail } from './inbox';
import { NO_MARKS, readMarks, type MarkOptions, type Marks } from './marks';
import { AGENT_REFS } from './ref-listing';
import type { Branch } from './refs';
import { isCurrent, readStep, stepNames, type Step } from './step';
import { EMPTY_TAIL, readTranscriptTail, type Tail } from './tail';

const NAME_BYTES = 1024;
const GOAL_BYTES = 2048;
const LABEL_LENGTH = 80;

/** What the disk says about one agent: its newest entries, and no more. */
export interface AgentRecord {
  paths: AgentPaths;
  name: string;
  namedFromPrompt?: true;
  goal: string | null;
  worktree: string | null;
  tail: Tail;
  step: Step | null;
  hasLog: boolean;
  inbox: WaitingMail[];
  marks: Marks;
}

/** The part of a record that an agent's files give, without git's marks. It is plain data. */
export type Contents = Omit<AgentRecord, 'paths' | 'marks'>;

export interface RecordOptions extends MarkOptions {
  withGoal: boolean;
  /** The agent's files, if the caller has listed them already. */
  files?: BranchFiles | null;
  /** What they hold, if the caller has that too. */
  contents?: Contents;
}

export async function readRecord(
  paths: AgentPaths,
  branch: Branch,
  objects: GitObjects,
  options: RecordOptions,
): Promise<AgentRecord> {
  const brokenRef =
    branch.tip === null
      ? unreadable(
          join(paths.workspace, 'repo.git', AGENT_REFS, paths.id),
          'this ref is broken or lost',
        )
      : null;
  try {
    const contents =
      options.contents ??
      (await readContents(
        paths,
        options.files ?? (await openBranch(paths, objects)),
        options.withGoal,
      ));
    const { worktree, tail, step, inbox } = contents;
    tail.whyUnreadable = brokenRef ?? tail.whyUnreadable;
    const marks = await readMarks({ paths, worktree, tail, step, inbox }, branch, objects, options);
    return Object.assign(contents, { paths, marks });
  } catch (error) {
    if (error instanceof GitError) throw error;
    const file = error instanceof Error && 'path' in error ? String(error.path) : paths.worktree;
    const name = await objects.read(`${AGENT_REFS}${paths.id}:name`).catch(() => null);
    const whyUnreadable = brokenRef ?? unreadable(file, error);
    return unreadableRecord(paths, name?.bytes.toString().trim() ?? '', whyUnreadable);
  }
}

export async function readContents(
  paths: AgentPaths,
  files: BranchFiles,
  withGoal: boolean,
): Promise<Contents> {
  const tail = await readTranscriptTail(files, paths.id);
  const inSteps = listNames(paths.steps) ?? [];
  const newestStep = stepNames(inSteps).at(-1);
  const step = newestStep === undefined ? null : readStep(paths.step(newestStep));
  const { name, namedFromPrompt, goal } = await readName(files, paths.id, withGoal);
  return {
    name,
    namedFromPrompt,
    goal,
    worktree: files.worktree,
    tail,
    step,
    hasLog: inSteps.includes('driver.log'),
    inbox: readInbox(paths.inbox),
  };
}

/** Reads what an agent is called. Its goal is read only if that is asked for, or stands in for a name. */
export async function readName(
  files: BranchFiles,
  id: string,
  withGoal = false,
): Promise<Pick<AgentRecord, 'name' | 'namedFromPrompt' | 'goal'>> {
  const name = (await readOptional(files, 'name', NAME_BYTES))?.text.trim() ?? '';
  const goal =
    withGoal || name === ''
      ? ((await readOptional(files, 'goal.md', GOAL_BYTES))?.text ?? null)
      : null;
  const label = name === '' ? await labelOfUnnamed(files, goal) : null;
  return {
    name: label ?? (name || lastSegment(id)),
    namedFromPrompt: label !== null || undefined,
    goal: goal === null ? null : oneLine(goal, 300),
  };
}

/** Returns the first unreadable file that the agent's verdict depends on. */
export function firstUnreadable({ tail, inbox, step }: AgentRecord): Quote | null {
  const inStep =
    step?.ending.kind === 'unreadable' && isCurrent(step, tail.mail)
      ? step.ending.whyUnreadable
      : null;
  return (
    tail.whyUnreadable ?? inbox.find(({ whyUnreadable }) => whyUnreadable)?.whyUnreadable ?? inStep
  );
}

function readOptional(files: BranchFiles, path: string, bytes: number): Promise<FileText | null> {
  return files.read(path, bytes).catch(() => null);
}

async function labelOfUnnamed(files: BranchFiles, goal: string | null): Promise<string | null> {
  const title = (await readOptional(files, 'title', NAME_BYTES))?.text ?? '';
  const [line] = nonBlankLines(`${title}\n${goal ?? ''}`);
  return line === undefined ? null : oneLine(line, LABEL_LENGTH);
}

function lastSegment(id: string): string {
  return id.split('-').slice(-2).join('-');
}

function unreadableRecord(paths: AgentPaths, name: string, whyUnreadable: Quote): AgentRecord {
  return {
    paths,
    name: name === '' ? lastSegment(paths.id) : name,
    goal: null,
    worktree: null,
    tail: { ...EMPTY_TAIL, whyUnreadable },
    step: null,
    hasLog: false,
    inbox: [],
    marks: NO_MARKS,
  };
}
