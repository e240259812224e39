import { basename, dirname, join } from 'node:path';
import {
  foldersIn,
  ifReadable,
  isDirectory,
  listEntries,
  pathsIn,
  realPath,
  statOf,
  whyUnreadable,
} from '../../system/files';
import { dataHome, expandPath, variable, type Environment } from '../../system/paths';

/** The engine's names: it was lernie before it was litany. */
export const ERAS = ['litany', 'lernie'] as const;
export type Era = (typeof ERAS)[number];

/** The folders in which a data root keeps its workspaces. */
const SHELVES = ['workspaces', 'replays'];
/** What a workspace holds beside `repo.git`. */
const PARTS = ['agents', 'steps', 'inbox'];

const NESTED_DEPTH = 3;
const NESTED_FOLDER_LIMIT = 400;

export function defaultRoots(env: Environment): string[] {
  const engineRoots = ERAS.map((era) => {
    const home = variable(env, `${era.toUpperCase()}_HOME`);
    return home === null ? join(dataHome(env), era) : expandPath(home, env);
  });
  return [...engineRoots, ...yogRoots(env)];
}

function yogRoots(env: Environment): string[] {
  const yog = join(dataHome(env), 'yog');
  return [yog, ...ERAS.map((era) => join(yog, 'world', era))];
}

/** The path by which yog knows this workspace, if it is one of yog's. */
export function yogPathOf(location: string, env: Environment): string | undefined {
  return yogRoots(env)
    .flatMap(workspacesIn)
    .find((path) => realPath(path) === location);
}

/** The engine that the installed yog embeds, going by the folder it keeps for it. */
export function yogEra(env: Environment): Era {
  return ERAS.find((era) => isDirectory(join(dataHome(env), 'yog', 'world', era))) ?? 'litany';
}

function isWorkspace(path: string): boolean {
  return isDirectory(join(path, 'repo.git'));
}

/** It goes by the other parts too, so that one which has lost `repo.git` is named as unreadable. */
function isOrWasWorkspace(path: string): boolean {
  return isWorkspace(path) || PARTS.every((part) => isDirectory(join(path, part)));
}

/** `root` is a workspace, a folder of them, or a data root that has such folders. */
export function workspacesIn(root: string): string[] {
  if (isOrWasWorkspace(root)) return [root];
  if (SHELVES.includes(basename(root))) return workspacesOn(root);
  const shelves = SHELVES.map((shelf) => join(root, shelf)).filter(isDirectory);
  return [...foldersIn(root).filter(isOrWasWorkspace), ...shelves.flatMap(workspacesOn)];
}

/** The shelves of a data root, and whatever is on them. */
export function shelvedPaths(root: string): string[] {
  const shelves = SHELVES.map((shelf) => join(root, shelf));
  return [...shelves, ...shelves.flatMap(pathsIn)];
}

/** A data root keeps nothing else on a shelf, so any part will do, or a folder that cannot be entered. */
function workspacesOn(shelf: string): string[] {
  const inCheckout = statOf(join(shelf, '..', '.git')) !== null;
  const mayBeOne = (path: string): boolean =>
    whyUnreadable(path) !== null || PARTS.some((part) => isDirectory(join(path, part)));
  // Many code repositories have a `workspaces` folder of their own.
  return foldersIn(shelf).filter((path) => isWorkspace(path) || (!inCheckout && mayBeOne(path)));
}

export function workspacesAbove(folder: string): string[] {
  const parent = dirname(folder);
  if (parent === folder) return [];
  return [...(isWorkspace(parent) ? [parent] : []), ...workspacesAbove(parent)];
}

/** A bounded search, since an open folder may be a huge tree. */
export function workspacesNestedIn(folder: string): string[] {
  const found: string[] = [];
  const queue = [{ path: folder, depth: 0 }];
  for (const { path, depth } of queue) {
    if (isWorkspace(path)) {
      found.push(path);
    } else if (depth < NESTED_DEPTH) {
      for (const entry of ifReadable(() => listEntries(path)) ?? []) {
        const worthwhile =
          entry.isDirectory() && entry.name !== 'node_modules' && entry.name !== '.git';
        if (worthwhile && queue.length < NESTED_FOLDER_LIMIT)
          queue.push({ path: join(path, entry.name), depth: depth + 1 });
      }
    }
  }
  return found;
}
