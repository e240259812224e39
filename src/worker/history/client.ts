import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { withoutAddresses } from '../../core/alarms/addresses';
import type { Settings } from '../../core/model/settings';
import type { Log } from '../../system/log';
import type { ItemOf, JobName, RequestOf } from './jobs';
import type { JobMessage, JobStart } from './protocol';

/** Runs each job in a thread of its own, which ends with it, so that nothing is held when idle. */
export class HistoryClient {
  constructor(
    private readonly script: string,
    private readonly settings: () => Settings,
    private readonly log: Log,
  ) {}

  /** Yields what the job yields, and throws what it throws. It just ends once `signal` is aborted. */
  async *run<Name extends JobName>(
    name: Name,
    request: RequestOf<Name>,
    signal: AbortSignal,
  ): AsyncGenerator<ItemOf<Name>> {
    const workerData: JobStart = { name, request, settings: this.settings() };
    const worker = new Worker(this.script, { workerData, env: withoutAddresses(process.env) });
    try {
      const messages = on(worker, 'message', { signal, close: ['exit'] });
      for await (const [message] of messages as AsyncIterable<[JobMessage]>) {
        if (message.kind === 'end' || signal.aborted) return;
        if (message.kind === 'log') this.log[message.level](message.line);
        else yield message.item as ItemOf<Name>;
      }
      throw new Error('Reading stopped before it was finished.');
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      void worker.terminate();
    }
  }
}
