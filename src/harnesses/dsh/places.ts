import { join } from 'node:path';
import { ifReadable, isDirectory, listNames, pathsIn } from '../../system/files';
import { expandPath, homeOf, variable, type Environment } from '../../system/paths';

/** How much of a `sessions` folder is looked at to tell dsh's from any other. */
const SAMPLE = 10;

export interface LogFile {
  path: string;
  version: number;
  compressed: boolean;
}

export function defaultHome(env: Environment): string {
  const home = variable(env, 'DSH_HOME');
  return home === null ? join(homeOf(env), '.dsh') : expandPath(home, env);
}

function isHome(path: string): boolean {
  const sessions = join(path, 'sessions');
  if (!isDirectory(sessions)) return false;
  const projects = pathsIn(sessions);
  return (
    projects.length === 0 ||
    projects.some((project) => project.endsWith('--')) ||
    projects.slice(0, SAMPLE).some((project) =>
      pathsIn(project)
        .slice(0, SAMPLE)
        .some((session) => ifReadable(() => currentLog(session))),
    )
  );
}

export function homesIn(root: string): string[] {
  return isHome(root) ? [root] : pathsIn(root).filter(isHome);
}

/** A migration leaves the old log frozen beside the new one, so the highest version is the live one. */
export function currentLog(sessionFolder: string): LogFile | null {
  const logs = (listNames(sessionFolder) ?? []).flatMap((name) => {
    const match = /^session(?:\.v(\d+))?\.jsonl(\.zstd)?$/.exec(name);
    return match
      ? [
          {
            path: join(sessionFolder, name),
            version: Number(match[1] ?? 0),
            compressed: match[2] !== undefined,
          },
        ]
      : [];
  });
  return (
    logs.sort((a, b) => b.version - a.version || Number(b.compressed) - Number(a.compressed))[0] ??
    null
  );
}
