/** Has a second thread share a command's one reading of a large workspace. */

import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { countOf } from '../../core/wording/text';
import { ifReadable, listNames } from '../../system/files';
import type { Log } from '../../system/log';
import type { Contents } from './record';

/** With fewer agents, starting the thread costs more than it saves. */
const LEAST_AGENTS = 2000;

export interface ReadAheadJob {
  workspace: string;
  ids: string[];
}

export type ReadAheadBatch = [id: string, contents: Contents][];

/**
 * The thread works from the last agent and the poller from the first, until they meet. Nothing
 * waits for the thread, so the poller reads for itself whatever the thread fails to. The thread
 * starts before the locks are read, so a driver may finish in between: the poll that confirms an
 * alarm reads again whatever has changed since `startedAt`.
 */
export class ReadAhead {
  readonly startedAt = Date.now();
  private readonly ready = new Map<string, Contents>();
  private readonly thread: Worker;
  private isEnded = false;

  private constructor(
    job: ReadAheadJob,
    private readonly log: Log,
  ) {
    this.thread = new Worker(join(__dirname, 'read-ahead.js'), { workerData: job, env: {} })
      .on('message', (batch: ReadAheadBatch) => {
        for (const [id, contents] of batch) this.ready.set(id, contents);
      })
      .on('error', (error) => log.debug(`reading ahead failed: ${error.message}`));
  }

  /** Returns null where a second thread would not help. */
  static start(workspace: string, log: Log): ReadAhead | null {
    const ids = ifReadable(() => listNames(join(workspace, 'agents'))) ?? [];
    if (ids.length < LEAST_AGENTS || availableParallelism() < 2) return null;
    return new ReadAhead({ workspace, ids: ids.sort().reverse() }, log);
  }

  /** Returns what the thread has read of an agent, if anything. Then the two have met, so it ends. */
  take(id: string): Contents | undefined {
    const contents = this.ready.get(id);
    if (contents) this.end();
    return contents;
  }

  end(): void {
    if (this.isEnded) return;
    this.isEnded = true;
    this.log.debug(`a second thread read ${countOf(this.ready.size, 'agent')}`);
    void this.thread.terminate();
  }
}
