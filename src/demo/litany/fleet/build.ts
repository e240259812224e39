import { minutes } from '../../minutes';
import { launchDriver } from '../launch';
import { Workspace, compactingAt } from '../workspace';
import { addBackfill } from './backfill';
import { addCleanup } from './cleanup';
import { addDepsAudit } from './deps-audit';
import { addFlakyTests } from './flaky-tests';
import { addReindex } from './reindex';
import { addRelease } from './release';

/** Writes a software team's overnight jobs, and starts the three that are still at work. */
export async function buildFleet(path: string): Promise<void> {
  const workspace = new Workspace(path).init(compactingAt(75), minutes(180));
  addRelease(workspace);
  addCleanup(workspace);
  addDepsAudit(workspace);
  // Written last, so that they wait for their drivers as briefly as can be.
  const working = [addFlakyTests(workspace), addBackfill(workspace), addReindex(workspace)];
  for (const agent of working) await launchDriver(agent);
}
