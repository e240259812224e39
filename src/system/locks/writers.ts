/** Finds who has a file open for writing, which is the only trace of a driver that takes no lock. */

import { statOf } from '../files';
import { pacer } from '../pace';
import type { Environment } from '../paths';
import { isRunning } from '../processes';
import { isOpenForWriting, iterateDescriptors, processIds } from '../procfs';
import { runSystemTool } from '../programs';

const LSOF_TIMEOUT_MS = 15_000;

export interface Writer {
  pid: number;
  path: string;
  /** A cheap check. Without `/proc`, it tells only that the process still runs. */
  isStillWriting(): boolean;
}

/** Searches this user's processes once for all of `paths`, which must be real. Rejects if it cannot. */
export function findWriters(paths: ReadonlySet<string>, env: Environment): Promise<Writer[]> {
  return process.platform === 'linux' ? findInProc(paths) : findWithLsof(paths, env);
}

async function findInProc(paths: ReadonlySet<string>): Promise<Writer[]> {
  const pace = pacer();
  const writers: Writer[] = [];
  for (const pid of processIds()) {
    await pace();
    for (const descriptor of iterateDescriptors(pid) ?? []) {
      const path = descriptor.target;
      const isStillWriting = (): boolean => isOpenForWriting(descriptor);
      if (paths.has(path) && isStillWriting()) writers.push({ pid, path, isStillWriting });
      await pace();
    }
  }
  return writers;
}

/** Files are matched by inode number, since lsof escapes the bytes of a name that are not ASCII. */
export async function findWithLsof(
  paths: ReadonlySet<string>,
  env: Environment,
): Promise<Writer[]> {
  const pathByInode = new Map([...paths].map((path) => [statOf(path)?.ino, path]));
  pathByInode.delete(undefined);
  if (pathByInode.size === 0) return [];
  const args = ['-w', '-F', 'pai', '--', ...pathByInode.values()];
  const { code, stdout, stderr } = await runSystemTool('lsof', args, {
    env,
    timeoutMs: LSOF_TIMEOUT_MS,
  });
  // It exits with 1 whenever some path is not open.
  if (stderr.trim() !== '' || (code !== 0 && code !== 1))
    throw new Error(`lsof gave no answer (${stderr.trim().split('\n')[0] || 'it was cut short'})`);
  return stdout.split(/^p/m).flatMap((fields) => {
    const pid = parseInt(fields);
    return [...fields.matchAll(/^a[wu]\ni(\d+)$/gm)].flatMap(([, inode]) => {
      const path = pathByInode.get(Number(inode));
      return path === undefined ? [] : { pid, path, isStillWriting: () => isRunning(pid) };
    });
  });
}
