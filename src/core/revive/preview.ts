/** What a message box needs to know before the person types, and after a reload. */

import type { ReplyTarget } from '../model/harness';
import type { Delivery } from '../model/outcome';
import { agentKey } from '../model/vocabulary';
import type { AgentRef, Fleet } from '../monitor/fleet';
import { describeRelay, describeReplyTarget } from '../wording/reviving';
import { joinSentences, oneLine } from '../wording/text';
import { Journal, digestOf } from './journal';
import { recipientOf, textForRecipient } from './relay';

/** Some harnesses date a message in whole seconds. */
const ROUNDING_MS = 1000;

/** Where a message would go and under whose name, if that is not plain, and any `sendingWarning`. */
export async function sendingNote(fleet: Fleet, agent: AgentRef): Promise<string | null> {
  const { source, id } = agent;
  const nameOf = (other: string): string => fleet.agent({ source, id: other })?.name ?? other;
  const relay = fleet.agent(agent)?.relay;
  const target = relay ? null : await fleet.source(source).sender.replyTargetOf?.(id);
  return joinSentences([
    relay && describeRelay(nameOf(relay.root)),
    target && describeReplyTarget(nameOf(target.id)),
    warningOf(fleet, agent, target),
  ]);
}

/** What could go wrong or be lost, however the agent is revived. */
export async function sendingWarning(fleet: Fleet, agent: AgentRef): Promise<string | null> {
  const { parent, relay } = fleet.agent(agent) ?? {};
  const { sender } = fleet.source(agent.source);
  return warningOf(fleet, agent, parent && !relay ? await sender.replyTargetOf?.(agent.id) : null);
}

function warningOf(fleet: Fleet, agent: AgentRef, target?: ReplyTarget | null): string | null {
  const { source, id } = recipientOf(fleet.agent(agent) ?? agent);
  const warning = joinSentences([target?.warning, fleet.source(source).sender.warningFor?.(id)]);
  return warning && oneLine(warning, 600);
}

/**
 * Finds what became of a text whose sending began at `since`, for a window that was reloaded
 * meanwhile.
 */
export async function deliveryOf(
  fleet: Fleet,
  addressee: AgentRef,
  text: string,
  since: number,
): Promise<Delivery> {
  const agent = fleet.agent(addressee);
  const { source, id } = recipientOf(agent ?? addressee);
  const digest = digestOf(
    agent ? textForRecipient(fleet, agent, text, { isPlainMessage: true }) : text,
  );
  const attempt = new Journal(fleet.machine.env)
    .attempts(agentKey(source, id))
    .findLast((one) => one.digest === digest && one.at >= since);
  if (!attempt) return 'none';
  if (attempt.delivery !== undefined && attempt.delivery !== 'unknown') return attempt.delivery;
  const { entries, queued } = await fleet.source(source).history.inspect(id);
  const found = [...entries, ...queued].some(
    ({ kind, time, blocks: [block] }) =>
      kind === 'mail' &&
      (time ?? since) >= since - ROUNDING_MS &&
      digestOf(block?.text ?? '') === digest,
  );
  return found ? 'delivered' : 'unknown';
}
