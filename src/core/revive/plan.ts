/** Decides whether to send a message, to start a driver without one, or to do neither. */

import { RESUME, hasAction } from '../model/actions';
import type { QueuedMessage, ReplyTarget } from '../model/harness';
import { wasTaken, type OutcomeFacts, type Reason, type Resumed } from '../model/outcome';
import { isDriven, type Agent } from '../model/vocabulary';
import { REPLY_WOULD_GO_ASTRAY, isStockMessage } from '../wording/reviving';
import { canResume, whyMessageWontHelp, whyRelayWontHelp } from './eligibility';
import { digestOf, type Attempt } from './journal';

/** For this long, the text of an attempt that was cut short counts as said. */
const REPEAT_MS = 24 * 60 * 60_000;
/** How long after its message release 0.1.0 could write a receipt. */
const RECEIPT_LAG_MS = 60_000;

export interface RevivalRequest {
  source: string;
  id: string;
  /** Null to start a driver without a message. */
  text: string | null;
  /** When the person began. A message that anyone sent since then makes this one a repeat. */
  startedAt: number;
  /** The agent's newest entry at that time. */
  seenEntry?: string | null;
  /** Send although the record says that a message will not help. */
  evenIfItWontHelp?: boolean;
  /** Send although the agent may have an earlier copy. */
  evenIfAlreadySent?: boolean;
  /** It is a message and not a revival, so it is sent whatever state the agent is in. */
  isPlainMessage?: boolean;
  /** For a subagent, the keys of the others that its root may be asked to resume. By default, all that need it. */
  alongWith?: readonly string[];
  /** It revives subagents of this agent. Core sets this when it readdresses a request. */
  isRelayed?: boolean;
  /** Keep Alive asks for it, and not a person. */
  isUnattended?: boolean;
}

/** What has been sent to the agent before, and by whom. */
export interface PriorMessages {
  attempts: readonly Attempt[];
  /** When release 0.1.0 last sent it a message. */
  receipt: number | null;
  /** The messages that wait in the harness, undelivered. */
  queue: readonly QueuedMessage[];
  replyTarget: ReplyTarget | null;
  now: number;
}

export type Plan = 'send' | Resumed | OutcomeFacts;

/** Returns `send`, or the reason to resume without a message, or the outcome of doing neither. */
export function planFor(agent: Agent, request: RevivalRequest, prior: PriorMessages): Plan {
  const { text, isPlainMessage, evenIfItWontHelp, evenIfAlreadySent } = request;
  const whyNot = isPlainMessage ? null : whyNotRevive(agent, request, prior);
  if (whyNot) return whyNot;
  const detail = prior.replyTarget?.needsMessage ? REPLY_WOULD_GO_ASTRAY : undefined;
  if (text === null) {
    if (!hasAction(agent, RESUME)) return notSent('cannot-resume');
    if (detail && !evenIfItWontHelp) return { ...notSent('needs-message'), detail };
    return canResume(agent) ? 'as-asked' : notSent('owed-nothing');
  }
  if (evenIfAlreadySent) return 'send';
  const resumable = canResume(agent) && !detail;
  const copy = earlierCopy(agent, text, request, prior);
  if (copy && !resumable) return { ...notSent(copy), detail };
  if (copy) return copy === 'still-queued' ? 'has-message' : 'may-have-message';
  return !isPlainMessage && resumable && isUnanswered(text, agent, prior) ? 'has-message' : 'send';
}

function notSent(reason: Reason): OutcomeFacts {
  return { reason, delivery: 'none' };
}

/** Why the agent should not be revived at all just now, if so. */
export function whyNotRevive(
  agent: Agent,
  { text, startedAt, seenEntry, evenIfItWontHelp, isRelayed }: RevivalRequest,
  { attempts, receipt, now }: Pick<PriorMessages, 'attempts' | 'receipt' | 'now'>,
): OutcomeFacts | null {
  const isSince = (time: number | null): boolean =>
    time !== null && time > startedAt && time <= now;
  if (isSince(receipt) || attempts.some((one) => isSince(one.at) && wasTaken(one)))
    return notSent('sent-by-another');
  if (seenEntry !== undefined && seenEntry !== agent.newestEntry) {
    if (agent.fault?.cause === 'stopped') return notSent('stopped-meanwhile');
    if (!agent.debt && !agent.fault) return notSent('recovered');
  }
  const asksAgain = text === null && agent.wait?.kind === 'hold';
  const whyWontHelp = isRelayed ? whyRelayWontHelp : whyMessageWontHelp;
  const detail = evenIfItWontHelp || asksAgain ? null : whyWontHelp(agent);
  const parent = agent.unreachable?.throughParent ? (agent.parent ?? undefined) : undefined;
  if (detail) return { ...notSent('would-not-help'), detail, parent };
  return isDriven(agent) && !isRelayed ? notSent('has-driver') : null;
}

/**
 * Why the agent may have this message already, if so. A stock message says only "go on", so any
 * earlier one counts; a person's own text is a copy only of the same words. A relayed revival counts
 * as stock, since its words change with the family's state.
 */
function earlierCopy(
  agent: Agent,
  text: string,
  { isPlainMessage, isRelayed = false, isUnattended }: RevivalRequest,
  { attempts, receipt, queue, now }: PriorMessages,
): Reason | null {
  const isStock = isRelayed || (!isPlainMessage && isStockMessage(text));
  const digest = digestOf(text);
  const counts = (other: string | null): boolean => other !== null && (isStock || other === digest);
  const messages = attempts.filter((one) => counts(one.digest) && one.delivery !== 'none');
  const hasReceipt = ({ at }: QueuedMessage): boolean =>
    receipt !== null && (at === null || (at <= receipt && receipt - at <= RECEIPT_LAG_MS));
  const isCopy = (queued: QueuedMessage): boolean => {
    const other = digestOf(queued.text);
    return counts(other) && (hasReceipt(queued) || messages.some((one) => one.digest === other));
  };
  if (queue.some(isCopy)) return 'still-queued';

  const newest = messages.at(-1);
  // A message that was taken and has left no entry may be parked where we cannot see it.
  if (isUnattended && newest?.entry === agent.newestEntry) return 'may-have-been-sent';
  if (!newest || !isUnfinished(newest)) return null;
  if (newest.reply === agent.newestReply) return 'may-have-been-sent';
  // The model answered and the agent has died again, so the stock message is no repeat.
  if (isStock && (agent.debt || agent.fault)) return null;
  return now - newest.at < REPEAT_MS ? 'may-have-been-sent' : null;
}

function isUnfinished({ delivery = 'unknown' }: Attempt): boolean {
  return delivery === 'unknown';
}

/**
 * Whether an earlier message is in the transcript unanswered, so that this one would add nothing.
 */
function isUnanswered(text: string, agent: Agent, { attempts }: PriorMessages): boolean {
  const newest = attempts.findLast(wasTaken);
  // The stock message for a truncated reply does add something: it asks for a shorter one.
  const saysOnlyGoOn = isStockMessage(text) && agent.fault?.cause !== 'truncated';
  return newest?.reply === agent.newestReply && (saysOnlyGoOn || newest.digest === digestOf(text));
}
