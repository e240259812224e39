/**
 * Whether a child's next result can still bring its files to its parent. With every result, the
 * engine applies the whole diff from their merge base, and drops all of it if any part fails.
 */

import type { Git } from '../../system/git';
import type { GitObjects } from '../../system/git-objects';
import { openBranch } from './branch-files';
import { readInbox } from './inbox';
import type { AgentRecord } from './record';
import { AGENT_REFS } from './ref-listing';
import type { Branch, Refs } from './refs';
import { readDeliveredMail } from './tail';

/** An agent's own conversation, which the engine leaves out of the diff. */
export const CONVERSATION_FILES = [
  'goal.md',
  'soul.md',
  'name',
  'messages',
  'summary',
  'skills',
  'descriptions',
];
/** A file that every config has, and that the engine removes from an agent as it forks. */
const CONFIG_FILE = 'workflow.yaml';
const COMMIT_ID = /^[0-9a-f]{40,64}$/;

interface MarkedRecord {
  record: AgentRecord;
  marks: Branch['marks'];
}

interface ChildAndParent {
  child: MarkedRecord;
  parent: MarkedRecord;
}

export type DropReason = 'earlier-result' | 'retarget';

/** Checks children for dropped files, and keeps each answer for as long as its inputs are the same. */
export class DroppedFilesCheck {
  /** Keyed by the child's record, so that an answer is freed with it. */
  private readonly answers = new WeakMap<AgentRecord, { key: string; reason: DropReason | null }>();

  constructor(
    private readonly git: Git,
    private readonly refs: Refs,
  ) {}

  /** Returns why the child's files will be dropped, or null. Throws if git cannot tell. */
  async reasonFor(child: AgentRecord, parent: AgentRecord): Promise<DropReason | null> {
    const { git, refs } = this;
    const pair = { child: this.withMarks(child), parent: this.withMarks(parent) };
    const key = JSON.stringify([
      refs.currentTip(child.paths.id),
      refs.currentTip(parent.paths.id),
      pair.child.marks,
      pair.parent.marks,
      waitingResult(pair),
      parent.tail.fromDescendants.get(child.paths.id),
    ]);
    const earlier = this.answers.get(child);
    if (earlier?.key === key) return earlier.reason;
    const reason = await git.withObjects((objects) => whyFilesWillDrop(pair, git, objects));
    this.answers.set(child, { key, reason });
    return reason;
  }

  private withMarks(record: AgentRecord): MarkedRecord {
    return { record, marks: this.refs.branches.get(record.paths.id)?.marks ?? {} };
  }
}

/**
 * Returns why the files will be dropped, or null. It runs several git commands, so polls never call
 * it.
 */
async function whyFilesWillDrop(
  pair: ChildAndParent,
  git: Git,
  objects: GitObjects,
): Promise<DropReason | null> {
  if (await isRetargeted(pair, git, objects)) return 'retarget';
  return (await hasReturnedFiles(pair, git, objects)) ? 'earlier-result' : null;
}

/**
 * Whether the child or the parent was retargeted. Their merge base is then a config commit, so the
 * diff deletes files that the parent lacks.
 */
async function isRetargeted(
  { child, parent }: ChildAndParent,
  git: Git,
  objects: GitObjects,
): Promise<boolean> {
  if ([child, parent].some(({ marks }) => marks.retarget?.engine === 'lernie')) return true;
  const hasConfig = async (commit: string): Promise<boolean> =>
    (await objects.read(`${commit}:${CONFIG_FILE}`)) !== null;
  const base = await mergeBase(tipOf(parent), tipOf(child), git);
  return (await hasConfig(base)) && !(await hasConfig(tipOf(child)));
}

/** Whether an earlier result has files that the parent has taken, or is about to. */
async function hasReturnedFiles(
  pair: ChildAndParent,
  git: Git,
  objects: GitObjects,
): Promise<boolean> {
  const { child, parent } = pair;
  const waiting = waitingResult(pair);
  // The mark is preferred to the delivered message, which a compaction of the parent may have
  // removed.
  const result = waiting ?? child.marks.returned?.target ?? (await deliveredResult(pair, objects));
  if (!result || !COMMIT_ID.test(result)) return false;

  const base = await mergeBase(tipOf(parent), result, git);
  const carried = new Set(await filesChanged(base, result, git));
  if (carried.size === 0) return false;
  if (waiting !== null) return true;
  // The result may have gone to a sibling, or the parent may have undone it since.
  return (await filesChanged(base, tipOf(parent), git)).some((path) => carried.has(path));
}

/** Returns the commit of the child's newest result that still waits in its parent's inbox. */
function waitingResult({ child, parent }: ChildAndParent): string | null {
  const result = readInbox(parent.record.paths.inbox).findLast(
    ({ sender, terminalRef }) => sender === child.record.paths.id && terminalRef !== null,
  );
  return result?.terminalRef ?? null;
}

async function deliveredResult(
  { child, parent }: ChildAndParent,
  objects: GitObjects,
): Promise<string | null> {
  const file = parent.record.tail.fromDescendants.get(child.record.paths.id);
  if (file === undefined) return null;
  const mail = await readDeliveredMail(await openBranch(parent.record.paths, objects), file);
  return mail?.terminalRef ?? null;
}

function tipOf({ record }: MarkedRecord): string {
  return AGENT_REFS + record.paths.id;
}

async function mergeBase(one: string, other: string, git: Git): Promise<string> {
  const [base = ''] = await git.lines(['merge-base', one, other]);
  return base;
}

function filesChanged(from: string, to: string, git: Git): Promise<string[]> {
  const excluded = CONVERSATION_FILES.map((path) => `:(exclude)${path}`);
  return git.lines(['diff-tree', '-r', '--name-only', from, to, '--', ...excluded]);
}
