import { DONE, type ActionRequest, type ActionResult } from '../../core/model/actions';
import { Refusal, type ActionRunner, type Launch } from '../../core/model/harness';
import { NO_LITANY_STOP_HERE } from '../../core/wording/platforms';
import { GONE } from '../../core/wording/sentences';
import { findEngine, stopAgents } from './engine';
import type { Workspace } from './workspace';

/** Stops an agent and its driven descendants. Core runs litany's other action, resume, by the route. */
export class WorkspaceActions implements ActionRunner {
  constructor(private readonly workspace: Workspace) {}

  async run({ agent: id }: ActionRequest, launch: () => Launch): Promise<ActionResult> {
    if (id === null) throw new Refusal(GONE);
    if (process.platform !== 'linux') throw new Refusal(NO_LITANY_STOP_HERE);
    const { location, locks, refs } = this.workspace;
    const descendants = [...locks.known.keys()].filter((other) => other.startsWith(`${id}-`));
    const engine = await findEngine(location, await refs.engine(), launch());
    await stopAgents(engine, [id, ...descendants.sort()]);
    return DONE;
  }
}
