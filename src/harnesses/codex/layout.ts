/** Where Codex keeps its threads: `<home>/sessions/YYYY/MM/DD/` and `<home>/archived_sessions/`. */

import { basename, dirname, join } from 'node:path';
import { foldersIn, isDirectory, pathsIn, realPath, statOf } from '../../system/files';
import { expandPath, homeOf, variable, type Environment } from '../../system/paths';
import type { FolderEntry } from '../kit/format';

const ARCHIVE = 'archived_sessions';
export const THREAD_FOLDERS = ['sessions', ARCHIVE];
export const TITLES = 'session_index.jsonl';
export const LOCKS = 'thread-writer-locks';

const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
/** A revert starts a second rollout, whose own id follows the thread's. */
const ROLLOUT_NAME = new RegExp(`^rollout-.*?-(${UUID})(?:_(${UUID}))?\\.jsonl(?:\\.zst)?$`);

export function defaultHome(env: Environment): string {
  const home = variable(env, 'CODEX_HOME');
  return home === null ? join(homeOf(env), '.codex') : expandPath(home, env);
}

/** Returns the homes at or just under `root`, or the one whose folder of threads it is. */
export function findHomes(root: string, env: Environment): string[] {
  if (isHome(root, env)) return [root];
  if (THREAD_FOLDERS.includes(basename(root)) && isDirectory(root) && isHome(dirname(root), env))
    return [dirname(root)];
  return foldersIn(root).filter((folder) => isHome(folder, env));
}

export function classify({ name, depth }: FolderEntry): 'session' | 'folder' | null {
  if (depth === 1) return THREAD_FOLDERS.includes(name) ? 'folder' : null;
  if (ROLLOUT_NAME.test(name)) return 'session';
  return depth <= 4 && /^\d+$/.test(name) ? 'folder' : null;
}

export function threadIdOf(path: string): string {
  return ROLLOUT_NAME.exec(basename(path))?.[1] ?? '';
}

export function rolloutIdOf(path: string): string {
  return ROLLOUT_NAME.exec(basename(path))?.[2] ?? threadIdOf(path);
}

export function isArchived(path: string): boolean {
  return basename(dirname(path)) === ARCHIVE;
}

/** A project's own `.codex` holds only settings, and other programs have a `sessions` too. */
function isHome(path: string, env: Environment): boolean {
  const folders = THREAD_FOLDERS.map((name) => join(path, name)).filter(isDirectory);
  if (folders.length === 0) return false;
  return (
    realPath(path) === realPath(defaultHome(env)) ||
    [TITLES, LOCKS].some((name) => statOf(join(path, name))) ||
    folders.some((folder) => holdsRollouts(folder, 2))
  );
}

function holdsRollouts(folder: string, depth: number): boolean {
  return pathsIn(folder).some((path) => {
    const kind = classify({ name: basename(path), depth });
    return kind === 'session' || (kind === 'folder' && holdsRollouts(path, depth + 1));
  });
}
