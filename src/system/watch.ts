import { basename } from 'node:path';
import { watch, type FSWatcher } from 'chokidar';
import { errorCode, errorMessage } from './errors';
import { statOf } from './files';
import type { Log } from './log';

/** Starting a watch examines every entry, so one that was refused is seldom tried again. */
const RETRY_MS = 5 * 60_000;

export type WatchListener = (name: string, removed: boolean) => void;

/**
 * Reports changes to the entries of one directory. It only makes things quicker: whoever uses
 * it still polls, and relies on polling alone while `listening` is false.
 */
export class DirectoryWatch {
  listening = false;
  /** Why the system refused to watch, if it did. */
  problem: string | null = null;
  private watcher: FSWatcher | null = null;
  private identity: string | null = null;
  private startedAt = 0;

  constructor(
    private readonly directory: string,
    private readonly log: Log,
    private readonly listener: WatchListener,
  ) {}

  /** Starts the watch, or restarts it if the directory has been replaced, which ends its events. Call it when polling. */
  ensureStarted(elapsed: number): void {
    const stats = statOf(this.directory);
    const identity = stats?.isDirectory() ? `${stats.ino}:${stats.birthtimeMs}` : null;
    const retry = this.problem !== null && elapsed - this.startedAt >= RETRY_MS;
    if (identity === this.identity && !retry) return;
    this.close();
    this.identity = identity;
    this.startedAt = elapsed;
    const earlierProblem = this.problem;
    this.problem = null;
    if (identity === null) return;
    const watcher = watch(this.directory, {
      depth: 0,
      ignoreInitial: true,
      atomic: false,
      ignored: (path) => path.endsWith('.lock'),
    });
    this.watcher = watcher
      .on('ready', () => (this.listening = this.watcher === watcher))
      .on('all', (event, path) => this.listener(basename(path), event.startsWith('unlink')))
      .on('error', (error) => {
        const exhausted = errorCode(error) === 'ENOSPC' || errorCode(error) === 'EMFILE';
        this.problem = exhausted ? 'the system has no file watches left' : errorMessage(error);
        if (this.problem !== earlierProblem && this.watcher === watcher)
          this.log.warn(
            `${this.directory} is polled, since it cannot be watched: ${this.problem}.`,
          );
        this.close();
      });
  }

  close(): void {
    void this.watcher?.close();
    this.watcher = null;
    this.listening = false;
  }
}
