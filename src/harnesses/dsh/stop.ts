import { Refusal } from '../../core/model/harness';
import { errorMessage } from '../../system/errors';
import { callHost } from './host-api';
import type { WebHost } from './hosts';
import { isOneShot, parentIdOf } from './observe';
import type { Session } from '../kit/session';

/** Cancels the turns of these sessions, parents first. A one-shot child ends with its parent's call. */
export async function cancelTurns(
  sessions: readonly Session[],
  hosts: readonly WebHost[],
): Promise<void> {
  for (const session of sessions) {
    const { id } = session;
    const host = hosts.find(({ running }) => running.has(id));
    const parentSessionId = parentIdOf(session);
    if (!host || isOneShot(session.fold)) continue;
    const call =
      parentSessionId === null
        ? callHost(host.address, 'session.cancel', { sessionId: id })
        : callHost(host.address, 'subagent.interrupt', {
            parentSessionId,
            childSessionId: id,
            mode: 'continuable',
          });
    await call.catch((error: unknown) => {
      throw new Refusal(
        `The dsh host at ${host.address} did not stop ${id}: ${errorMessage(error)}`,
      );
    });
  }
}
