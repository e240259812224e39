/** Whether a message, or a driver without one, could help an agent. */

import { RESUME, hasAction } from '../model/actions';
import { isDriven, lostMail, type Agent, type Observation } from '../model/vocabulary';
import { ROOT_IS_AT_WORK } from '../wording/reviving';
import { remedyOf } from '../wording/sentences';
import { formatNumber } from '../wording/text';

/** The longest argument that Linux lets a program take. */
export const MESSAGE_LIMIT_BYTES = 131_071;

/** Why this text cannot be sent to any agent, if it cannot. */
export function whyUnsendable(text: string): string | null {
  if (text.trim() === '') return 'The message is empty.';
  if (text.includes('\0')) return 'The message holds a NUL character, which cannot be sent.';
  const bytes = Buffer.byteLength(text);
  return bytes > MESSAGE_LIMIT_BYTES
    ? `The message is too long: ${formatNumber(bytes)} bytes, and the limit is ${formatNumber(MESSAGE_LIMIT_BYTES)}.`
    : null;
}

/** Why a message would not help this agent, if it would not. */
export function whyMessageWontHelp(agent: Agent): string | null {
  if (agent.wait && agent.wait.kind !== 'pause')
    return `It is waiting, and a message does not answer that. ${agent.wait.remedy}`;
  if (!agent.messageWontHelp || isDriven(agent)) return null;
  return agent.unreachable?.remedy ?? remedyOf({ ...agent, cause: agent.fault?.cause ?? null });
}

/** Why a message to this root would not help its dead subagents, if it would not. */
export function whyRelayWontHelp(root: Agent): string | null {
  return whyMessageWontHelp(root) ?? (isDriven(root) ? ROOT_IS_AT_WORK : null);
}

/** Whether a driver started without a message would find work: a turn to finish, or a held call. */
export function canResume(agent: Observation): boolean {
  return hasAction(agent, RESUME) && agent.driver.kind !== 'alive' && agent.debt !== null;
}

/** Whether a general stock message would do, with nothing to mend or to ask for first. */
export function needsOnlyAMessage(agent: Agent): boolean {
  const { revivable, cause } = agent;
  return revivable && cause !== 'truncated' && cause !== 'budget' && !lostMail(agent);
}
