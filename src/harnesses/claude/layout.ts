/** Where Claude Code keeps its sessions: `<home>/projects/<project>/<id>.jsonl`, with subagents below. */

import { basename, dirname, join } from 'node:path';
import { foldersIn, isDirectory, pathsIn, realPath } from '../../system/files';
import { expandPath, homeOf, variable, type Environment } from '../../system/paths';
import type { FolderEntry } from '../kit/format';

const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const SESSION_FILE = new RegExp(`^${UUID}\\.jsonl$`, 'i');
const SESSION_FOLDER = new RegExp(`^${UUID}$`, 'i');
const SUBAGENT_FILE = /^agent-([\w-]+)\.jsonl$/;
/** A project's folder is named after an absolute path, with dashes for all but letters and digits. */
const PROJECT_FOLDER = /^([A-Za-z]-)?-[A-Za-z\d-]*$/;

/** The home that Claude Code uses when `CLAUDE_CONFIG_DIR` is not set. */
export function standardHome(env: Environment): string {
  return join(homeOf(env), '.claude');
}

export function defaultHome(env: Environment): string {
  const home = variable(env, 'CLAUDE_CONFIG_DIR');
  return home === null ? standardHome(env) : expandPath(home, env);
}

export function projectsIn(home: string): string {
  return join(home, 'projects');
}

/** Returns the homes at or just under `root`, or the home whose `projects` folder it is. */
export function findHomes(root: string, env: Environment): string[] {
  if (isHome(root, env)) return [root];
  if (basename(root) === 'projects' && isHome(dirname(root), env)) return [dirname(root)];
  return foldersIn(root).filter((folder) => isHome(folder, env));
}

/** Many folders have a `projects`, so outside the default place it must hold a session. */
function isHome(folder: string, env: Environment): boolean {
  if (!isDirectory(projectsIn(folder))) return false;
  if (realPath(folder) === realPath(defaultHome(env))) return true;
  return pathsIn(projectsIn(folder))
    .filter((project) => PROJECT_FOLDER.test(basename(project)))
    .some((project) => pathsIn(project).some((path) => SESSION_FILE.test(basename(path))));
}

/** An `agent-*.jsonl` beside the sessions is an old release's warm-up, and is left out. */
export function classify({ name, depth }: FolderEntry): 'session' | 'folder' | null {
  if (depth === 1) return 'folder';
  if (depth === 2 && SESSION_FILE.test(name)) return 'session';
  if (depth === 2) return SESSION_FOLDER.test(name) ? 'folder' : null;
  if (depth === 3) return name === 'subagents' ? 'folder' : null;
  return SUBAGENT_FILE.test(name) ? 'session' : null;
}

export function isSubagentFile(name: string): boolean {
  return SUBAGENT_FILE.test(name);
}

/** Returns a session's UUID, or for a subagent `<session id>/<agent id>`. */
export function idOf(path: string): string {
  const agent = SUBAGENT_FILE.exec(basename(path))?.[1];
  return agent ? `${basename(dirname(dirname(path)))}/${agent}` : basename(path, '.jsonl');
}

/** Splits an id. `agent` is null for a session that is no subagent. */
export function partsOf(id: string): { root: string; agent: string | null } {
  const [root = id, agent = null] = id.split('/');
  return { root, agent };
}

export function subagentFolders(path: string): string[] {
  return SESSION_FILE.test(basename(path)) ? [join(path.replace(/\.jsonl$/, ''), 'subagents')] : [];
}
