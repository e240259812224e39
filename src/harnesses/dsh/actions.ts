import { DONE, STOP, type ActionRequest, type ActionResult } from '../../core/model/actions';
import { Refusal, type ActionRunner } from '../../core/model/harness';
import { GONE } from '../../core/wording/sentences';
import { errorMessage } from '../../system/errors';
import type { Catalogue } from '../kit/catalogue';
import type { SessionFold } from './fold';
import { callHost } from './host-api';
import type { DshLiveness } from './liveness';
import { nameOf } from './observe';
import type { OwnHost } from './own-host';
import { SHOW_REQUEST, showRequest, showRequestHistory } from './request-actions';

/** Stops sessions and Foundling's own host, and shows requests. */
export class DshActions implements ActionRunner {
  constructor(
    private readonly catalogue: Catalogue<SessionFold>,
    private readonly liveness: DshLiveness,
    private readonly ownHost: OwnHost,
  ) {}

  async run({ action, agent, choice }: ActionRequest): Promise<ActionResult> {
    if (agent === null) {
      await this.ownHost.stop();
      return DONE;
    }
    const session = this.catalogue.require(agent);
    if (action === STOP.id) {
      for (const id of this.catalogue.withDescendants([agent])) await this.cancelTurn(id);
      return DONE;
    }
    if (!session.file) throw new Refusal(session.problem?.text ?? GONE);
    const show = action === SHOW_REQUEST.id ? showRequest : showRequestHistory;
    return show(session.file, nameOf(session), choice);
  }

  /** Has its host cancel a session's turn. A one-shot child is left to end with its parent's call. */
  private async cancelTurn(id: string): Promise<void> {
    const fold = this.catalogue.get(id)?.fold;
    const address = this.liveness.hostRunning(id)?.address;
    if (!fold || fold.isOneShot || address === undefined) return;
    const call =
      fold.parentId === null
        ? callHost(address, 'session.cancel', { sessionId: id })
        : callHost(address, 'subagent.interrupt', {
            parentSessionId: fold.parentId,
            childSessionId: id,
            mode: 'continuable',
          });
    await call.catch((error: unknown) => {
      throw new Refusal(`The dsh host at ${address} did not stop ${id}: ${errorMessage(error)}`);
    });
  }
}
