/** The thread of one job. An error is left uncaught, which hands it to the client. */

import { parentPort, workerData } from 'node:worker_threads';
import { allHarnesses } from '../../harnesses';
import { logTo } from '../../system/log';
import { thisMachine } from '../../system/machine';
import { JOBS, type JobContext } from './jobs';
import type { JobMessage, JobStart } from './protocol';

async function run({ name, request, settings }: JobStart): Promise<void> {
  const machine = thisMachine(logTo((level, line) => post({ kind: 'log', level, line })));
  const job = JOBS[name] as (request: unknown, context: JobContext) => AsyncIterable<unknown>;
  for await (const item of job(request, { harnesses: allHarnesses(machine), machine, settings }))
    post({ kind: 'item', item });
  post({ kind: 'end' });
}

function post(message: JobMessage): void {
  parentPort?.postMessage(message);
}

void run(workerData as JobStart);
