import { join } from 'node:path';
import { tryClaim } from '../system/claim';
import { errorMessage } from '../system/errors';
import { stateDirectory } from '../system/paths';
import type { AgentRef, Fleet } from './fleet';
import { Refusal, type Detour, type Operator } from './harness';
import { Receipt } from './receipt';
import { GONE, NO_WORDS, nameOf, remedyOf } from './sentences';
import { secondLookMs } from './source-tracker';
import { formatNumber, oneLine } from './text';
import { isSuspect } from './verdict';
import { agentKey, isDriven, type Agent } from './vocabulary';

/** Linux refuses a longer argument. */
const MESSAGE_LIMIT_BYTES = 131_071;
const PROOF_TIMEOUT_MS = 10_000;
const PROOF_POLL_MS = 100;
/** A driver that cannot start, for want of its adapter or a key, is gone again within this. */
const SURVIVAL_MS = 1000;

export interface RevivalRequest extends AgentRef {
  text: string;
  /** When the person began. A message that anyone sent since then makes this one a repeat. */
  startedAt: number;
  /** The newest entry that they saw then. */
  seenEntry?: string | null;
  /** Send although the record says that a message will not help. */
  force?: boolean;
  /** An ordinary message: it is sent whatever state the agent is in. */
  ordinary?: boolean;
}

export interface Outcome extends Detour {
  kind:
    | 'revived'
    /** An ordinary message was handed over, and its agent needed no reviving. */
    | 'sent'
    /** Not sent: it has a driver, or someone else has just sent. */
    | 'needless'
    /** Not sent: it would not help, though `force` sends it. */
    | 'futile'
    /** Not sent. */
    | 'failed'
    /** Sent or queued, with no sign of life. Sending again would say it twice. */
    | 'unconfirmed';
  sentence: string;
  /** The provider turned the new driver away. */
  refused?: boolean;
}

export function messageProblem(text: string): string | null {
  if (text.trim() === '') return 'The message is empty.';
  if (text.includes('\0')) return 'The message holds a NUL character, which cannot be sent.';
  const bytes = Buffer.byteLength(text);
  return bytes > MESSAGE_LIMIT_BYTES
    ? `The message is too long: ${formatNumber(bytes)} bytes, and the limit is ${formatNumber(MESSAGE_LIMIT_BYTES)}.`
    : null;
}

/** Why a message would not help this agent, if it would not. */
export function obstacleOf(agent: Agent): string | null {
  if (agent.wait && agent.wait.kind !== 'pause')
    return `It is waiting, and a message does not answer that. ${agent.wait.remedy}`;
  if (!agent.fault?.futile || isDriven(agent)) return null;
  return remedyOf({ ...agent, cause: agent.fault.cause });
}

export function isTurnedAway({ fault }: Agent): boolean {
  return fault?.cause === 'refused' || fault?.cause === 'provider-error';
}

export async function revive(
  fleet: Fleet,
  request: RevivalRequest,
  operator: Operator,
): Promise<Outcome> {
  const problem = messageProblem(request.text);
  if (problem) return { kind: 'failed', sentence: `${problem} Nothing was sent.` };
  const key = agentKey(request.source, request.id);
  const directory = join(stateDirectory(fleet.machine.env), 'revivals');
  let claim;
  try {
    claim = tryClaim(directory, key);
    if (!claim) return needless('Another window or command is reviving it now.');
    return await sendOnce(fleet, request, operator, new Receipt(directory, key));
  } catch (error) {
    return failure(error);
  } finally {
    claim?.release();
  }
}

async function sendOnce(
  fleet: Fleet,
  request: RevivalRequest,
  operator: Operator,
  receipt: Receipt,
): Promise<Outcome> {
  const { clock } = fleet.machine;
  const launch = fleet.launchFor(request.source);
  const before = await fleet.recheck(request);
  if (!before) throw new Refusal(GONE);
  const hesitation = request.ordinary
    ? null
    : reasonNotToSend(before, request, receipt, clock.now());
  if (hesitation) return hesitation;

  const parked = isDriven(before) || (before.wait !== null && before.wait.kind !== 'pause');
  const sent: Outcome = {
    kind: 'sent',
    sentence: `Sent to ${nameOf(before)}, which reads it ${before.wait ? 'when its wait ends' : 'next'}.`,
  };
  const outcome = await fleet
    .source(request.source)
    .route(request.id, launch)
    .then((route) => route.send(request.text, operator))
    .then(() => (parked ? sent : awaitProof(fleet, before)), failure);
  if (outcome.kind !== 'failed') receipt.write(clock.now());
  return outcome;
}

function reasonNotToSend(
  agent: Agent,
  { startedAt, seenEntry, force }: RevivalRequest,
  receipt: Receipt,
  now: number,
): Outcome | null {
  const name = nameOf(agent);
  const { sentAt } = receipt;
  if (sentAt > startedAt && sentAt <= now)
    return needless(`Another window or command has just sent ${name} a message.`);
  const movedOn = seenEntry !== undefined && seenEntry !== agent.newestEntry;
  if (movedOn && (agent.fault?.cause === 'stopped' || (!agent.debt && !agent.fault)))
    return needless(`${name} has moved on meanwhile.`);
  const obstacle = force ? null : obstacleOf(agent);
  const parent = agent.fault?.throughParent ? (agent.parent ?? undefined) : undefined;
  if (obstacle)
    return { kind: 'futile', sentence: `Nothing was sent to ${name}. ${obstacle}`, parent };
  return isDriven(agent) ? needless(`${name} already has a driver.`) : null;
}

async function awaitProof(fleet: Fleet, before: Agent): Promise<Outcome> {
  const { clock } = fleet.machine;
  const name = nameOf(before);
  const sentAt = clock.elapsed();
  const owed = before.debt !== null || before.fault !== null;
  const revived: Outcome = {
    kind: 'revived',
    sentence: owed ? `Revived ${name}.` : `Sent, and ${name} took it up.`,
  };
  let firstSign: number | null = null;
  let undrivenSince: number | null = null;
  for (;;) {
    const agent = await fleet.recheck(before);
    if (!agent)
      return {
        kind: 'unconfirmed',
        sentence: `The message was sent, but ${name} has disappeared.`,
      };
    const now = clock.elapsed();
    const advanced = agent.newestEntry !== before.newestEntry;
    if (advanced || (agent.driver.kind === 'alive' && !agent.driver.presumed)) firstSign ??= now;
    undrivenSince = isSuspect(agent) && !isDriven(agent) ? (undrivenSince ?? now) : null;
    const fate =
      agent.queued > before.queued
        ? 'is queued'
        : advanced
          ? 'was delivered'
          : 'was accepted and is not in the queue';
    if (firstSign === null) {
      if (now - sentAt >= PROOF_TIMEOUT_MS) {
        return unconfirmed(
          fleet,
          agent,
          `The message ${fate}, but no driver came for ${name} within ${PROOF_TIMEOUT_MS / 1000} s.`,
        );
      }
    } else if (undrivenSince === null) {
      if (now - firstSign >= SURVIVAL_MS || (advanced && !agent.debt)) return revived;
    } else if (
      now - Math.max(undrivenSince, firstSign) >=
      2 * secondLookMs(fleet.source(agent.source))
    ) {
      return unconfirmed(
        fleet,
        agent,
        `The message ${fate}, but the new driver of ${name} ended at once.`,
      );
    }
    await clock.sleep(PROOF_POLL_MS);
  }
}

function unconfirmed(fleet: Fleet, agent: Agent, sentence: string): Outcome {
  const words = fleet.source(agent.source).explain(agent.id);
  const why = words ? `“${oneLine(words.text, 400)}” (${words.file})` : NO_WORDS;
  return {
    kind: 'unconfirmed',
    sentence: `${sentence} ${why}`,
    refused: isTurnedAway(agent),
  };
}

function needless(sentence: string): Outcome {
  return { kind: 'needless', sentence: `${sentence} Nothing was sent.` };
}

function failure(error: unknown): Outcome {
  const sentence = oneLine(errorMessage(error), 700).replace(/(?<![.!?…])$/, '.');
  const { queued, detour } = error instanceof Refusal ? error : { queued: false, detour: {} };
  if (!queued) return { kind: 'failed', sentence: `${sentence} Nothing was sent.`, ...detour };
  const fate = queued === true ? 'is queued all the same' : 'may have been queued';
  return { kind: 'unconfirmed', sentence: `${sentence} The message ${fate}.` };
}
