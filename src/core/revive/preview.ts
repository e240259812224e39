/** What a message box needs to know before the person types, and after a reload. */

import type { Delivery } from '../model/outcome';
import { agentKey } from '../model/vocabulary';
import type { AgentRef, Fleet } from '../monitor/fleet';
import { describeReplyTarget } from '../wording/reviving';
import { oneLine } from '../wording/text';
import { Journal, digestOf } from './journal';

/** Some harnesses date a message in whole seconds. */
const ROUNDING_MS = 1000;

/** A note on whose name a message would go under. Null if it goes as the person's. */
export async function replyTargetNote(
  fleet: Fleet,
  { source, id }: AgentRef,
): Promise<string | null> {
  const target = await fleet.source(source).sender.replyTargetOf?.(id);
  if (!target) return null;
  return describeReplyTarget(
    fleet.agent({ source, id: target.id })?.name ?? target.id,
    target.warning,
  );
}

/** What could go wrong with the agent's reply to another, however it is revived. */
export async function replyWarning(fleet: Fleet, { source, id }: AgentRef): Promise<string | null> {
  const warning = (await fleet.source(source).sender.replyTargetOf?.(id))?.warning;
  return warning === undefined ? null : oneLine(warning, 600);
}

/**
 * Finds what became of a text whose sending began at `since`, for a window that was reloaded
 * meanwhile.
 */
export async function deliveryOf(
  fleet: Fleet,
  { source, id }: AgentRef,
  text: string,
  since: number,
): Promise<Delivery> {
  const digest = digestOf(text);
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
