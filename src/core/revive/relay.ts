/** Readdresses a message for a subagent that takes none itself, so that it goes to its root. */

import { agentKey, type Agent } from '../model/vocabulary';
import type { AgentRef, Fleet } from '../monitor/fleet';
import { relayedMessage, relayedRevival } from '../wording/reviving';
import type { RevivalRequest } from './plan';

/** The agent that is written to when this one is. */
export function recipientOf({ source, id, relay }: AgentRef & Pick<Agent, 'relay'>): AgentRef {
  return { source, id: relay?.root ?? id };
}

/**
 * Returns the text as the agent's recipient gets it. A revival also names the root's other subagents
 * that need one, so that a family gets a single message.
 */
export function textForRecipient(
  fleet: Fleet,
  { source, id, relay }: Agent,
  text: string,
  { isPlainMessage, alongWith }: Pick<RevivalRequest, 'isPlainMessage' | 'alongWith'>,
): string {
  if (!relay) return text;
  if (isPlainMessage) return relayedMessage(relay.reference, text);
  const others = fleet
    .agentsIn(source)
    .filter((other) => other.id !== id && other.attention)
    .filter((other) => alongWith?.includes(other.key) ?? other.revivable)
    .flatMap((other) => (other.relay?.root === relay.root ? other.relay.reference : []));
  const rootIsOwed = Boolean(fleet.agent({ source, id: relay.root })?.debt);
  return relayedRevival([relay.reference, ...others].sort(), rootIsOwed, text);
}

/**
 * Groups agents that share a recipient, under the one to revive for them all. That is a subagent if
 * there is one, since only its message names the others.
 */
export function byRecipient(agents: readonly Agent[]): Map<Agent, Agent[]> {
  const groups = new Map<string, [Agent, ...Agent[]]>();
  for (const agent of agents) {
    const key = agentKey(agent.source, recipientOf(agent).id);
    const group = groups.get(key);
    if (group) group.push(agent);
    else groups.set(key, [agent]);
  }
  return new Map(
    [...groups.values()].map((group) => [group.find(({ relay }) => relay) ?? group[0], group]),
  );
}

/**
 * Maps each of `agents` that must get no message to the one of `held` that is the reason. A root and
 * its subagents are revived together, so one that is held holds back the others.
 */
export function heldBackBy(held: readonly Agent[], agents: readonly Agent[]): Map<Agent, Agent> {
  const isHeld = new Set(held);
  return new Map(
    [...byRecipient(agents).values()].flatMap((group) => {
      const first = group.find((member) => isHeld.has(member));
      return first ? group.map((one): [Agent, Agent] => [one, isHeld.has(one) ? one : first]) : [];
    }),
  );
}
