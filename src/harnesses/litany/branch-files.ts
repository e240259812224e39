import { join } from 'node:path';
import {
  decode,
  listFiles,
  listNames,
  readHead,
  readText,
  type FileText,
} from '../../system/files';
import { commitTime, treeFiles, type GitObjects } from '../../system/git-objects';
import type { AgentPaths } from './places';
import { AGENT_REFS } from './refs';

/** An agent's committed files, from its worktree or, where that is gone, from its branch. */
export interface BranchFiles {
  /** The names in `messages/`. */
  names: readonly string[];
  worktree: string | null;
  /** How to name a file to the person. */
  locate(path: string): string;
  /** With `headBytes`, perhaps no more than that. */
  read(path: string, headBytes?: number): Promise<FileText | null>;
}

export async function openBranch(paths: AgentPaths, objects: GitObjects): Promise<BranchFiles> {
  const { worktree } = paths;
  const names = listFiles(join(worktree, 'messages'));
  if (names) {
    const locate = (path: string): string => join(worktree, path);
    return {
      names,
      worktree,
      locate,
      read: (path, headBytes) =>
        Promise.resolve().then(() =>
          headBytes ? readHead(locate(path), headBytes) : readText(locate(path)),
        ),
    };
  }
  const tip = await objects.read(AGENT_REFS + paths.id);
  const tree = tip && (await objects.read(`${tip.id}:messages`));
  const modifiedAt = tip ? commitTime(tip) : 0;
  return {
    names: tree?.type === 'tree' ? treeFiles(tree) : [],
    worktree: listNames(worktree) && worktree,
    locate: (path) => `agents/${paths.id}:${path}`,
    read: async (path) => {
      const blob = tip && (await objects.read(`${tip.id}:${path}`));
      return blob && { text: decode(blob.bytes), modifiedAt };
    },
  };
}
