/** Where dsh keeps its sessions: `<home>/sessions/<project>/<session>/`, or the same with no home. */

import { basename, dirname, join } from 'node:path';
import {
  ifReadable,
  isDirectory,
  listNames,
  pathsIn,
  realPath,
  statOf,
  whyUnreadable,
} from '../../system/files';
import { expandPath, homeOf, variable, type Environment } from '../../system/paths';
import type { LogFile } from '../kit/format';

/** How many entries of a folder are examined to tell whether it is dsh's. */
const SAMPLE = 10;
const LOG_NAME = /^session(?:\.v(\d+))?\.jsonl(\.zstd)?$/;
/** Where the Python SDK keeps its sessions unless told otherwise, in the folder that it runs in. */
export const SDK_SESSIONS = '.sessions';
/** What only dsh puts in a folder. */
const MARKER_FILES = [
  'cordis.patch.yml',
  '.anonymous-user-id',
  'profiles/node_modules/@deepseek-ai',
  'storages/workspace.json',
];
/** What dsh puts in its home, under names that anything might use. */
const HOME_NAMES = /^(profiles|storages|attachments|settings\.yaml|\.credentials\.yaml|\.env)$/;

/** The folders of one source. */
export interface Layout {
  location: string;
  /** The folder of its project folders. */
  sessions: string;
  /** What to give dsh as `DSH_HOME`; null if these sessions are in no home. */
  home: string | null;
}

export function defaultHome(env: Environment): string {
  const home = variable(env, 'DSH_HOME');
  return home === null ? join(homeOf(env), '.dsh') : expandPath(home, env);
}

/** Returns the locations of the sources at or just under `root`. */
export function findSources(root: string, env: Environment): string[] {
  const above = dirname(root);
  if (basename(root) === 'sessions' && isDirectory(root) && isHome(above, env)) return [above];
  const withSdk = (path: string): string[] => [
    path,
    ...[join(path, SDK_SESSIONS)].filter(holdsProjects),
  ];
  if (hasSessions(root, env)) return withSdk(root);
  if (holdsProjects(root)) return [root];
  return pathsIn(root).flatMap((path) => {
    if (hasSessions(path, env)) return withSdk(path);
    return basename(path) === SDK_SESSIONS && holdsProjects(path) ? path : [];
  });
}

export function layoutAt(location: string, env: Environment): Layout {
  const sessions = join(location, 'sessions');
  if (!isDirectory(sessions) && holdsProjects(location))
    return { location, sessions: location, home: null };
  // A folder with other things in it is somebody's project, which dsh must not fill with its own.
  const usable = isHome(location, env) || namesBesideSessions(location).length === 0;
  return { location, sessions, home: usable ? location : null };
}

/** Whether anything but its `sessions` shows a folder to be a dsh home. */
function isHome(path: string, env: Environment): boolean {
  if (realPath(path) === realPath(defaultHome(env))) return true;
  if (MARKER_FILES.some((name) => statOf(join(path, name)))) return true;
  const names = namesBesideSessions(path);
  return names.length > 0 && names.every((name) => HOME_NAMES.test(name));
}

function namesBesideSessions(folder: string): string[] {
  return pathsIn(folder)
    .map((path) => basename(path))
    .filter((name) => name !== 'sessions' && name !== '.DS_Store');
}

function hasSessions(path: string, env: Environment): boolean {
  const sessions = join(path, 'sessions');
  if (!isDirectory(sessions)) return false;
  const projects = pathsIn(sessions);
  return projects.some(isProject) || projects.slice(0, SAMPLE).some(holdsLogs) || isHome(path, env);
}

/** Other programs name their project folders as dsh does, so one of them must show a log of dsh's. */
function holdsProjects(path: string): boolean {
  return pathsIn(path)
    .filter(isProject)
    .some((project) => holdsLogs(project) || whyUnreadable(project) !== null);
}

function isProject(path: string): boolean {
  return /^(--.*--|_no-cwd)$/.test(basename(path));
}

function holdsLogs(project: string): boolean {
  return pathsIn(project)
    .slice(0, SAMPLE)
    .some((session) => ifReadable(() => logsIn(session))?.length);
}

/** Returns a session's log in each format that it has, the newest format first. */
export function logsIn(sessionFolder: string): LogFile[] {
  const logs = (listNames(sessionFolder) ?? [])
    .filter((name) => LOG_NAME.test(name))
    .map((name) => ({ path: join(sessionFolder, name), compressed: name.endsWith('.zstd') }))
    .sort((a, b) => versionOf(b) - versionOf(a) || Number(b.compressed) - Number(a.compressed));
  // A plain log beside a compressed one is a person's decoded copy.
  return logs.filter((log, at) => at === 0 || versionOf(log) !== versionOf(logs[at - 1] ?? null));
}

/** Returns the format that a log's name gives. */
export function versionOf(file: LogFile | null): number {
  return Number(LOG_NAME.exec(basename(file?.path ?? ''))?.[1] ?? 0);
}
