import { minutes } from '../../minutes';
import { launchDriver } from '../launch';
import { Workspace, compactingAt } from '../workspace';
import { addBackfill } from './backfill';
import { addCleanup } from './cleanup';
import { addDepsAudit } from './deps-audit';
import { addFlakyTests } from './flaky-tests';
import { addRelease } from './release';

/** Writes a software team's overnight jobs, and starts the two that are still at work. */
export async function buildFleet(path: string): Promise<void> {
  const workspace = Workspace.create(path, { workflow: compactingAt(75), ageMs: minutes(180) });
  const present = Workspace.open(workspace.path);
  addRelease(present);
  addCleanup(present);
  addDepsAudit(present);
  // Written last, so that they wait for their drivers as briefly as can be.
  const working = [addFlakyTests(present), addBackfill(present)];
  for (const agent of working) await launchDriver(agent);
}
