import { DONE, type ActionRequest, type ActionResult } from '../../core/model/actions';
import { Refusal, type ActionRunner } from '../../core/model/harness';
import { GONE } from '../../core/wording/sentences';
import { oneLine } from '../../core/wording/text';
import { RELEASED_DEBOUNCE_MS } from './config';
import type { Deployment } from './deployment';
import { keyedAppend, writeOnce } from './writes';

/** Releases an agent by lowering its debounce, which is iterate's only action. */
export class DeploymentActions implements ActionRunner {
  constructor(private readonly deployment: Deployment) {}

  async run({ agent: id }: ActionRequest): Promise<ActionResult> {
    if (id === null) throw new Refusal(GONE);
    const stream = this.deployment.stream(id);
    const name = oneLine(this.deployment.nameOf(id));
    if (!stream.fold.unreleased) throw new Refusal(`${name} has been released already.`);
    const patch = { config: { llmRequestDebounceMs: RELEASED_DEBOUNCE_MS } };
    const prefixes = {
      notDone: `${name} was not released`,
      unconfirmed: `${name} may or may not have been released, and it is safe to try again`,
    };
    await writeOnce(stream, keyedAppend(stream, 'agent/configured', patch), prefixes, () =>
      this.deployment.reconnect(),
    );
    return DONE;
  }
}
