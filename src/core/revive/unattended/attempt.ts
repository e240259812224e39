/** Makes one revival with nobody to ask. */

import { Refusal, type Prompter } from '../../model/harness';
import type { OutcomeFacts } from '../../model/outcome';
import type { Fleet } from '../../monitor/fleet';
import { STOCK_MESSAGES, suggestedMessage } from '../../wording/reviving';
import { revive } from '../send';
import type { Group } from './policy';

/** Why nothing was sent, where that is no failure of the agent's. */
export type CalledOff = 'needs-confirmation' | 'no-longer-wanted';

/** `isStillWanted` is asked after the last check of the driver, just before the journal is written. */
export async function reviveUnattended(
  fleet: Fleet,
  group: Group,
  isStillWanted: () => Promise<boolean>,
): Promise<OutcomeFacts | CalledOff> {
  // Only a subagent's message names the others of its family.
  const { agent } = group.find((file) => file.agent.relay) ?? group[0];
  let calledOff = 'no-longer-wanted' as CalledOff;
  const nobody: Prompter = {
    confirmAttached: () => {
      calledOff = 'needs-confirmation';
      return Promise.reject(new Refusal('Nobody is there to confirm it.'));
    },
    agree: () => {
      calledOff = 'needs-confirmation';
      return Promise.resolve(false);
    },
    choose: () => Promise.resolve(null),
    waitFor: () => undefined,
  };
  const request = {
    source: agent.source,
    id: agent.id,
    text: group.length > 1 ? STOCK_MESSAGES.any : suggestedMessage(agent),
    startedAt: fleet.machine.clock.now(),
    seenEntry: agent.newestEntry,
    alongWith: group.map((file) => file.agent.key),
    isUnattended: true,
  };
  const listener = { progress: () => undefined, isStillWanted };
  const { reason, delivery, resumed, failure, detail } = await revive(
    fleet,
    request,
    nobody,
    listener,
  );
  if (reason === 'cancelled' || calledOff === 'needs-confirmation') return calledOff;
  return { reason, delivery, resumed, failure, detail };
}
