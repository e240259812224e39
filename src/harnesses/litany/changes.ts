/** An agent's work since its fork: what its branch has, and on top of that what its worktree has. */

import { join } from 'node:path';
import type { Changes, ChangesRequest, DiffedFile } from '../../core/model/changes';
import { Refusal } from '../../core/model/harness';
import type { Agent } from '../../core/model/vocabulary';
import { countOf } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import { Git } from '../../system/git';
import type { Environment } from '../../system/paths';
import { CONVERSATION_FILES } from './dropped-files';
import { dispatchOf } from './forks';
import { AGENT_REFS } from './ref-listing';
import { readTexts, uncommittedIn, type Version } from './work-files';

/** Bounds what the editor's diff view is given. */
const FILES_WITH_TEXTS = 500;
const WORK_FILES = ['--', ...CONVERSATION_FILES.map((path) => `:(exclude)${path}`)];
const ABSENT_MODE = '000000';

interface Change {
  from: string | null;
  before: Version | null;
  after: Version | null;
  uncommitted: boolean;
}

export async function changesOf(
  { source, id, worktree }: Agent,
  { withTexts }: ChangesRequest,
  env: Environment,
): Promise<Changes> {
  const git = new Git(join(source, 'repo.git'), env);
  const [tip = ''] = await git.lines(['rev-parse', '--verify', AGENT_REFS + id]);
  const fork = await dispatchOf(git, id, tip);
  if (fork === null) throw new Refusal('Its branch has no dispatch commit to compare with.');
  const changes = await committed(git, fork, tip);
  const notes: string[] = [];
  try {
    const uncommitted = worktree === null ? [] : await uncommittedIn(git, tip, worktree);
    for (const [path, { before, after }] of uncommitted)
      addUncommitted(changes, path, before, after);
  } catch (error) {
    notes.push(
      `Uncommitted work is left out, since its worktree cannot be read: ${errorMessage(error)}.`,
    );
  }

  const shown = withTexts ? [...changes.values()].slice(0, FILES_WITH_TEXTS) : [];
  const texts = await readTexts(
    git,
    shown.flatMap(({ before, after }) => [before, after]),
  );
  if (withTexts && changes.size > shown.length)
    notes.push(
      `Only the first ${countOf(shown.length, 'file')} are shown. "foundling changes" lists them all.`,
    );
  const files = [...changes].map(([path, change], index): DiffedFile => {
    const [before = null, after = null] = texts.slice(2 * index, 2 * index + 2);
    const { from, uncommitted } = change;
    const file = { path, status: statusOf(change), from, uncommitted };
    return index < shown.length ? { ...file, texts: { before, after } } : file;
  });
  return { kind: 'diff', files, notes };
}

/** Plumbing is used, since it runs no diff or text conversion program that the repository names. */
async function committed(git: Git, fork: string, tip: string): Promise<Map<string, Change>> {
  const fields = await git.fields(['diff-tree', '-z', '-r', '-M', fork, tip, ...WORK_FILES]);
  const changes = new Map<string, Change>();
  for (let at = 0; at < fields.length;) {
    const [oldMode, newMode, oldId = '', newId = '', letter] = (fields[at++] ?? '')
      .slice(1)
      .split(' ');
    const from = letter?.startsWith('R') ? (fields[at++] ?? null) : null;
    changes.set(fields[at++] ?? '', {
      from,
      before: oldMode === ABSENT_MODE ? null : { id: oldId },
      after: newMode === ABSENT_MODE ? null : { id: newId },
      uncommitted: false,
    });
  }
  return changes;
}

function addUncommitted(
  changes: Map<string, Change>,
  path: string,
  atTip: Version | null,
  after: Version | null,
): void {
  const { from, before } = changes.get(path) ?? { from: null, before: atTip };
  const isAsAtFork = after ? after.id !== null && after.id === before?.id : !before;
  if (from === null && isAsAtFork) changes.delete(path);
  else if (from === null || after) changes.set(path, { from, before, after, uncommitted: true });
  else {
    // A file that was renamed and then removed was, in sum, deleted under its first name.
    changes.delete(path);
    const remade = changes.get(from)?.after ?? null;
    changes.set(from, { from: null, before, after: remade, uncommitted: true });
  }
}

function statusOf({ from, before, after }: Change): DiffedFile['status'] {
  if (from !== null) return 'renamed';
  return before && after ? 'modified' : before ? 'deleted' : 'added';
}
