import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { activation } from './activation';
import { alarms } from './alarms';
import { birth } from './birth';
import { churn } from './churn';
import { descriptors, locks, workspaces } from './crowded';
import { dsh } from './dsh';
import { families } from './families';
import { homes } from './homes';
import { idle, stalls } from './idle';
import { night } from './night';
import { fullReport } from './report';
import { scale } from './scale';
import { search } from './search';
import { sends } from './sends';
import { logs, sessions } from './sessions';
import { status } from './status';
import { transcript } from './transcript';
import { watchIdle } from './watch-idle';

const BENCHMARKS: Record<string, (folder: string) => Promise<void>> = {
  status,
  idle,
  stalls,
  activation,
  scale,
  alarms,
  transcript,
  homes,
  report: fullReport,
  search,
  dsh,
  sessions,
  logs,
  birth,
  workspaces,
  locks,
  descriptors,
  families,
  sends,
  night,
  'watch-idle': watchIdle,
  churn,
};

async function main(chosen: string[]) {
  for (const name of chosen.length > 0 ? chosen : Object.keys(BENCHMARKS)) {
    if (!BENCHMARKS[name]) throw new Error(`Choose from: ${Object.keys(BENCHMARKS).join(', ')}.`);
    const folder = realpathSync(mkdtempSync(join(tmpdir(), 'foundling-bench-')));
    try {
      await BENCHMARKS[name](folder);
    } finally {
      rmSync(folder, { recursive: true, maxRetries: 5 });
    }
  }
}

void main(process.argv.slice(2));
