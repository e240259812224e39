import { sep } from 'node:path';
import { listEntries, listNames } from '../../system/files';
import {
  GitError,
  commitTime,
  treeFiles,
  type GitObject,
  type GitObjects,
} from '../../system/git-objects';
import { decode, readHead, readText, type FileText } from '../../system/read';
import type { AgentPaths } from './agent-paths';
import { AGENT_REFS } from './ref-listing';

/** An agent's committed files, from its worktree or, where that is gone, from its branch. */
export interface BranchFiles {
  /** The names in `messages/`. */
  names: readonly string[];
  worktree: string | null;
  /** Returns a file's path as it is shown to the person. */
  locate(path: string): string;
  /** The files in another folder, such as `summary`. */
  list(folder: string): Promise<string[]>;
  /** Reads a file, or only its first `headBytes`. Null if it does not exist. */
  read(path: string, headBytes?: number): Promise<FileText | null>;
}

/** Returns the files in an agent's worktree, or null if that has no `messages/`. */
export function openWorktree({ worktree }: AgentPaths): BranchFiles | null {
  const locate = (path: string): string => `${worktree}${sep}${path}`;
  const entries = listEntries(locate('messages'));
  return (
    entries && {
      names: entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name),
      worktree,
      locate,
      list: (folder) => Promise.resolve().then(() => listNames(locate(folder)) ?? []),
      read: (path, headBytes) =>
        Promise.resolve().then(() =>
          headBytes ? readHead(locate(path), headBytes) : readText(locate(path)),
        ),
    }
  );
}

export async function openBranch(paths: AgentPaths, objects: GitObjects): Promise<BranchFiles> {
  return openWorktree(paths) ?? openCommit(paths, objects);
}

async function openCommit(paths: AgentPaths, objects: GitObjects): Promise<BranchFiles> {
  const { worktree } = paths;
  const lost = (name: string): never => {
    throw Object.assign(new Error('its git object is damaged or missing'), { path: name });
  };
  const locate = (path: string): string => `agents/${paths.id}:${path}`;
  const tip = (await objects.read(AGENT_REFS + paths.id)) ?? lost(`agents/${paths.id}`);
  const tree = await objects.read(`${tip.id}:messages`);
  // git says "missing" both for a path that the commit lacks and for a lost object, so the root
  // tree decides.
  if (!tree) {
    const root = (await objects.read(`${tip.id}^{tree}`)) ?? lost(`agents/${paths.id}`);
    if (root.bytes.includes('40000 messages\0')) lost(locate('messages'));
  }
  const modifiedAt = commitTime(tip);
  return {
    names: filesOf(tree),
    worktree: listNames(worktree) && worktree,
    locate,
    list: async (folder) => filesOf(await objects.read(`${tip.id}:${folder}`)),
    read: async (path, headBytes) => {
      const blob = await objects.read(`${tip.id}:${path}`);
      if (!blob && path.startsWith('messages/')) lost(locate(path));
      return blob && { text: decode(blob.bytes.subarray(0, headBytes)), modifiedAt };
    },
  };
}

function filesOf(tree: GitObject | null): string[] {
  return tree?.type === 'tree' ? treeFiles(tree) : [];
}

/**
 * A `catch` handler that treats a corrupt file as absent, and rethrows if git itself failed. The
 * verdict of the agent that owns the file is what names it.
 */
export function unlessCorrupt(error: unknown): null {
  if (error instanceof GitError) throw error;
  return null;
}
