import { basename } from 'node:path';
import { watch, type FSWatcher } from 'chokidar';
import { errorCode, errorMessage } from './errors';
import { statOf } from './files';

/** Starting a watch examines every entry, so one that was refused is seldom tried again. */
const RETRY_MS = 5 * 60_000;

export type WatchListener = (name: string, removed: boolean) => void;

/**
 * Reports changes to the entries of one directory. It only makes things quicker: whoever uses
 * it still polls, and leans on that wholly while `listening` is false.
 */
export class DirectoryWatch {
  listening = false;
  /** Why the system refused to watch, if it did. */
  problem: string | null = null;
  private watcher: FSWatcher | null = null;
  private identity: string | null = null;
  private armedAt = 0;

  constructor(
    private readonly directory: string,
    private readonly listener: WatchListener,
  ) {}

  /** Call on every look: a watch goes deaf when its directory is replaced. */
  ensureStarted(elapsed: number): void {
    const stats = statOf(this.directory);
    const identity = stats?.isDirectory() ? `${stats.ino}:${stats.birthtimeMs}` : null;
    const retry = this.problem !== null && elapsed - this.armedAt >= RETRY_MS;
    if (identity === this.identity && !retry) return;
    this.close();
    this.identity = identity;
    this.armedAt = elapsed;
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
        const spent = errorCode(error) === 'ENOSPC' || errorCode(error) === 'EMFILE';
        this.problem = spent ? 'the system has no file watches left' : errorMessage(error);
        this.close();
      });
  }

  close(): void {
    void this.watcher?.close();
    this.watcher = null;
    this.listening = false;
  }
}
