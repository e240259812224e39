import { dirname, join } from 'node:path';
import {
  ifReadable,
  isDirectory,
  listEntries,
  pathsIn,
  realPath,
  whyClosed,
} from '../../system/files';
import { dataHome, expandPath, variable, type Environment } from '../../system/paths';

/** The engine's names: it was lernie before it was litany. */
export const ERAS = ['litany', 'lernie'] as const;
export type Era = (typeof ERAS)[number];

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

/** `root` is a workspace, a folder of them, or a data root that has such folders. */
export function workspacesIn(root: string): string[] {
  if (isWorkspace(root)) return [root];
  // A data root keeps nothing else there, so a folder that cannot be entered is one too.
  const filed = ['workspaces', 'replays']
    .flatMap((folder) => pathsIn(join(root, folder)))
    .filter((path) => isWorkspace(path) || whyClosed(path) !== null);
  return [...pathsIn(root).filter(isWorkspace), ...filed];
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
