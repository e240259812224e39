import { addBackfill } from './agents/backfill';
import { addCleanup } from './agents/cleanup';
import { addDepsAudit } from './agents/deps-audit';
import { addFlakyTests } from './agents/flaky-tests';
import { addRelease } from './agents/release';
import { minutes } from './agents/history';
import { launchDriver } from './litany/launch';
import { Workspace, compactingAt } from './litany/workspace';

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
