/** The thread of `ReadAhead`. It leaves to the poller each agent that needs git or cannot be read. */

import { parentPort, workerData } from 'node:worker_threads';
import { ifReadable } from '../../system/files';
import { AgentPaths } from './agent-paths';
import { openWorktree } from './branch-files';
import type { ReadAheadBatch, ReadAheadJob } from './read-ahead';
import { readContents } from './record';

const BATCH_SIZE = 100;

async function run({ workspace, ids }: ReadAheadJob): Promise<void> {
  const batch: ReadAheadBatch = [];
  for (const id of ids) {
    const paths = new AgentPaths(workspace, id, '');
    const files = ifReadable(() => openWorktree(paths));
    const contents = files && (await readContents(paths, files, false).catch(() => null));
    if (contents) batch.push([id, contents]);
    if (batch.length === BATCH_SIZE) parentPort?.postMessage(batch.splice(0));
  }
}

void run(workerData as ReadAheadJob);
