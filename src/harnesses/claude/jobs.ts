/** Background jobs, and the supervisor that restarts those that crash. */

import { basename, dirname, join } from 'node:path';
import { foldersIn, isDirectory } from '../../system/files';
import { asArray, asCount, asString } from '../../system/json';
import type { ProcessTable } from '../../system/processes';
import { proveProcess } from './proof';
import { StatusFile } from './status-file';

/** The states from which a live supervisor starts a job's worker by itself. */
const RESTARTED_STATES = ['crashed', 'resuming', 'starting'];

export interface Job {
  isStopped: boolean;
  willRestart: boolean;
}

export function jobIdOf(sessionId: string): string {
  return sessionId.slice(0, 8);
}

/** A job is named after its first session, and keeps that name when `/clear` begins another. */
function findJob(home: string, sessionId: string): StatusFile | undefined {
  const own = join(home, 'jobs', jobIdOf(sessionId));
  for (const folder of isDirectory(own) ? [own] : foldersIn(dirname(own))) {
    const file = new StatusFile(join(folder, 'state.json'));
    file.refresh();
    if (folder === own || file.value.resumeSessionId === sessionId) return file;
  }
  return undefined;
}

/** What a job is resumed with. */
export interface SavedJob {
  flags: string[];
  /** It must enter a worktree before it edits a git checkout. */
  isIsolated: boolean;
  /** It has had only this session, so a resume of the session wakes it. */
  isOwn: boolean;
}

/** Returns null if the session has no job. */
export function savedJobOf(home: string, sessionId: string): SavedJob | null {
  const file = findJob(home, sessionId);
  if (!file) return null;
  const { respawnFlags, bgIsolation, resumeSessionId } = file.value;
  const flags = asArray(respawnFlags).flatMap((word) => asString(word) ?? []);
  return {
    flags,
    isIsolated: bgIsolation !== 'none' && !/"bgIsolation": ?"none"/.test(flags.join()),
    isOwn:
      basename(dirname(file.path)) === jobIdOf(sessionId) &&
      (resumeSessionId ?? sessionId) === sessionId,
  };
}

export class Jobs {
  /** By session id, for the sessions that were last asked about. */
  jobs: ReadonlyMap<string, Job> = new Map();
  private readonly files = new Map<string, StatusFile | undefined>();
  private readonly lock: StatusFile;

  constructor(
    private readonly home: string,
    private readonly processes: ProcessTable,
  ) {
    this.lock = new StatusFile(join(home, 'daemon.lock'));
  }

  /** A job that was not found is searched for again only with `thorough`. */
  async refresh(sessionIds: ReadonlySet<string>, thorough: boolean): Promise<void> {
    const { home, files } = this;
    for (const id of files.keys()) if (!sessionIds.has(id)) files.delete(id);
    for (const id of sessionIds)
      if (!files.has(id) || (thorough && !files.get(id))) files.set(id, findJob(home, id));
    const jobs = new Map<string, Job>();
    for (const [id, file] of files) {
      file?.refresh();
      const state = asString(file?.value.state) ?? '';
      const willRestart = RESTARTED_STATES.includes(state) && (await this.isSupervised());
      jobs.set(id, { isStopped: state === 'stopped', willRestart });
    }
    this.jobs = jobs;
  }

  private async isSupervised(): Promise<boolean> {
    this.lock.refresh();
    const { value } = this.lock;
    return (await proveProcess(value, asCount(value.startedAt), this.processes)) !== 'dead';
  }
}
