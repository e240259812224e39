/** Background jobs, and the supervisor that restarts those that crash. */

import { dirname, join } from 'node:path';
import { isDirectory } from '../../system/files';
import { asArray, asCount, asString } from '../../system/json';
import { isRunning, type ProcessTable } from '../../system/processes';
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

function stateFileOf(home: string, sessionId: string): StatusFile {
  return new StatusFile(join(home, 'jobs', jobIdOf(sessionId), 'state.json'));
}

/** What a job is resumed with. */
export interface SavedJob {
  flags: string[];
  /** It must enter a worktree before it edits a git checkout. */
  isIsolated: boolean;
}

/** Returns null if the session has no job. */
export function savedJobOf(home: string, sessionId: string): SavedJob | null {
  const file = stateFileOf(home, sessionId);
  if (!isDirectory(dirname(file.path))) return null;
  file.refresh();
  const flags = asArray(file.value.respawnFlags).flatMap((word) => asString(word) ?? []);
  const isTurnedOff = /"bgIsolation": ?"none"/.test(flags.join());
  return { flags, isIsolated: file.value.bgIsolation !== 'none' && !isTurnedOff };
}

export class Jobs {
  /** By session id, for the sessions that were last asked about. */
  jobs: ReadonlyMap<string, Job> = new Map();
  private files = new Map<string, StatusFile>();
  private readonly lock: StatusFile;
  private isSupervised = false;

  constructor(
    private readonly home: string,
    private readonly processes: ProcessTable,
  ) {
    this.lock = new StatusFile(join(home, 'daemon.lock'));
  }

  async refresh(sessionIds: readonly string[]): Promise<void> {
    const { home, lock, files } = this;
    this.files = new Map(sessionIds.map((id) => [id, files.get(id) ?? stateFileOf(home, id)]));
    if (this.files.size > 0 && lock.refresh())
      this.isSupervised =
        (await proveProcess(lock.value, asCount(lock.value.startedAt), this.processes)) !== 'dead';
    this.isSupervised &&= isRunning(asCount(lock.value.pid) ?? 0);
    const jobs = new Map<string, Job>();
    for (const [id, file] of this.files) {
      file.refresh();
      const state = asString(file.value.state) ?? '';
      const willRestart = this.isSupervised && RESTARTED_STATES.includes(state);
      jobs.set(id, { isStopped: state === 'stopped', willRestart });
    }
    this.jobs = jobs;
  }
}
