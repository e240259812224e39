/** Where litany, lernie and yog keep their workspaces. */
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
export const ENGINE_NAMES = ['litany', 'lernie'] as const;
export type EngineName = (typeof ENGINE_NAMES)[number];

/** The folders in which a data root keeps its workspaces. */
const WORKSPACE_FOLDERS = ['workspaces', 'replays'];
/** What a workspace holds beside `repo.git`. */
const WORKSPACE_PARTS = ['agents', 'steps', 'inbox'];

const NESTED_DEPTH = 3;
const NESTED_FOLDER_LIMIT = 400;

export function defaultRoots(env: Environment): string[] {
  const engineRoots = ENGINE_NAMES.map((engine) => {
    const home = variable(env, `${engine.toUpperCase()}_HOME`);
    return home === null ? join(dataHome(env), engine) : expandPath(home, env);
  });
  return [...engineRoots, ...yogRoots(env)];
}

function yogRoots(env: Environment): string[] {
  const yog = join(dataHome(env), 'yog');
  return [yog, ...ENGINE_NAMES.map((engine) => join(yog, 'world', engine))];
}

/** The path by which yog knows this workspace, if it is one of yog's. */
export function yogPathOf(location: string, env: Environment): string | undefined {
  return yogRoots(env)
    .flatMap(workspacesIn)
    .find((path) => realPath(path) === location);
}

/** The engine that the installed yog embeds, going by the folder it keeps for it. */
export function yogEngineName(env: Environment): EngineName {
  return (
    ENGINE_NAMES.find((engine) => isDirectory(join(dataHome(env), 'yog', 'world', engine))) ??
    'litany'
  );
}

function isWorkspace(path: string): boolean {
  return isDirectory(join(path, 'repo.git'));
}

/** Also accepts a workspace that has lost `repo.git`, so that it is reported as unreadable. */
function isOrWasWorkspace(path: string): boolean {
  return isWorkspace(path) || WORKSPACE_PARTS.every((part) => isDirectory(join(path, part)));
}

/**
 * Lists the workspaces of `root`: a workspace, a folder of them, or a data root with such folders.
 */
export function workspacesIn(root: string): string[] {
  if (isOrWasWorkspace(root)) return [root];
  if (WORKSPACE_FOLDERS.includes(basename(root))) return workspacesInFolder(root);
  const folders = WORKSPACE_FOLDERS.map((folder) => join(root, folder)).filter(isDirectory);
  return [...foldersIn(root).filter(isOrWasWorkspace), ...folders.flatMap(workspacesInFolder)];
}

/** Lists a data root's workspace folders and everything in them. */
export function sourceFoldersOf(root: string): string[] {
  const folders = WORKSPACE_FOLDERS.map((folder) => join(root, folder));
  return [...folders, ...folders.flatMap(pathsIn)];
}

/**
 * Lists the workspaces in `workspaces/` or `replays/`. The engine keeps nothing else there, so a
 * folder counts if it has any part of a workspace, or cannot be entered.
 */
function workspacesInFolder(folder: string): string[] {
  const inCheckout = statOf(join(folder, '..', '.git')) !== null;
  const mayBeOne = (path: string): boolean =>
    whyUnreadable(path) !== null || WORKSPACE_PARTS.some((part) => isDirectory(join(path, part)));
  // Many code repositories have a `workspaces` folder of their own.
  return foldersIn(folder).filter((path) => isWorkspace(path) || (!inCheckout && mayBeOne(path)));
}

export function workspacesAbove(folder: string): string[] {
  const parent = dirname(folder);
  if (parent === folder) return [];
  return [...(isWorkspace(parent) ? [parent] : []), ...workspacesAbove(parent)];
}

/**
 * Searches an open folder for workspaces. The search is bounded, since the folder may be a huge
 * tree.
 */
export function workspacesNestedIn(folder: string): string[] {
  const found: string[] = [];
  const queue = [{ path: folder, depth: 0 }];
  for (const { path, depth } of queue) {
    if (isWorkspace(path)) {
      found.push(path);
    } else if (depth < NESTED_DEPTH) {
      for (const entry of ifReadable(() => listEntries(path)) ?? []) {
        const searchable =
          entry.isDirectory() && entry.name !== 'node_modules' && entry.name !== '.git';
        if (searchable && queue.length < NESTED_FOLDER_LIMIT)
          queue.push({ path: join(path, entry.name), depth: depth + 1 });
      }
    }
  }
  return found;
}
