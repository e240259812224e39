import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { readFile, readdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

/** The verbs with which the stand-in runs itself. */
export type Job = 'drive' | 'tool' | 'demo';

export interface StandInProcess {
  pid: number;
  job: Job;
}

/** A job's arguments. The last says whose it is, so it is never mistaken for another process. */
export function jobArguments(job: Job, workspace: string, ...rest: string[]): string[] {
  return [job, workspace, ...rest, `stand-in:${job}:${fingerprint(workspace)}`];
}

/** The command line that runs a job from within the stand-in. */
export function jobCommand(job: Job, workspace: string, ...rest: string[]): [string, ...string[]] {
  return [process.execPath, ...process.argv.slice(1, 2), ...jobArguments(job, workspace, ...rest)];
}

/** The stand-in's live processes in one workspace. */
export async function standInProcesses(workspace: string): Promise<StandInProcess[]> {
  const label = new RegExp(` stand-in:(drive|tool|demo):${fingerprint(workspace)}$`);
  return (await commandLines()).flatMap(([pid, command]) => {
    const job = label.exec(command.trimEnd())?.[1] as Job | undefined;
    return job ? [{ pid, job }] : [];
  });
}

/** Kills the stand-in's processes in one workspace, and returns once they are gone. */
export async function endStandIns(workspace: string): Promise<void> {
  // A process has no command line for an instant while it starts, so one empty scan is not proof.
  let emptyScans = 0;
  while (emptyScans < 2) {
    const found = await standInProcesses(workspace);
    for (const { pid } of found) signal(pid, 'SIGKILL');
    emptyScans = found.length === 0 ? emptyScans + 1 : 0;
    await sleep(20);
  }
}

/** Signals a process that may have just ended. */
export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

/** Names a workspace by a hash, because `ps` rewrites unusual characters in a path. */
function fingerprint(workspace: string): string {
  return createHash('sha256').update(realPath(workspace)).digest('hex').slice(0, 16);
}

/** Resolves links in a path, even one whose last parts do not exist. */
function realPath(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  return join(realPath(dirname(resolve(path))), basename(path));
}

async function commandLines(): Promise<[pid: number, command: string][]> {
  if (process.platform !== 'linux') {
    const { stdout } = await promisify(execFile)('/bin/ps', ['-xww', '-o', 'pid=,command='], {
      maxBuffer: Infinity,
    });
    return stdout.split('\n').map((line) => [parseInt(line, 10), line]);
  }
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  return Promise.all(
    pids.map(async (pid): Promise<[number, string]> => {
      const words = await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '');
      return [Number(pid), words.replaceAll('\0', ' ')];
    }),
  );
}
