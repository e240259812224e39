/** What is said to an agent to revive it, and to the person before that is sent. */

import type { Consent } from '../model/actions';
import { isInterrupted, lostMail, type Agent, type LeftoverProcess } from '../model/vocabulary';
import { describeCall } from './sentences';
import { oneLine } from './text';

const PROCESSES_NAMED = 3;

/** What a revival says unless the person words it. */
export const STOCK_MESSAGES = {
  truncated: 'Your last reply was cut off at the output limit. Continue, in smaller pieces.',
  stopped: 'You were stopped. Continue where you left off.',
  unreported: 'Your result has not reached me. Report it now, and do not redo the work.',
  'tool-window':
    'You were interrupted during a tool call. Check whether it took effect before repeating it, then continue.',
  failed: 'The last model call failed. Try again and continue.',
  inbox: 'Read the messages that were waiting, then continue.',
  died: 'You were interrupted. Continue where you left off.',
  /** For a death between turns, which leaves nothing owed but a standing goal. */
  goal: 'You were interrupted. Resume your goal, and continue.',
  resting: 'Continue.',
  /** For many agents at once. */
  any: 'You were interrupted. If a tool call was cut off, check whether it took effect before repeating it. Then continue.',
};

/** The message that a revival starts from. */
export function suggestedMessage(agent: Agent): string {
  const { orphan, cause } = agent;
  const lost = lostMail(agent);
  if (lost) return lost.join('\n\n') || STOCK_MESSAGES.died;
  if (cause === 'truncated' || cause === 'stopped' || cause === 'unreported')
    return STOCK_MESSAGES[cause];
  if (orphan === 'tool-window') return STOCK_MESSAGES[orphan];
  if (cause === 'refused' || cause === 'provider-error') return STOCK_MESSAGES.failed;
  if (orphan === 'inbox') return STOCK_MESSAGES[orphan];
  if (orphan) return STOCK_MESSAGES.died;
  return cause === 'died' ? STOCK_MESSAGES.goal : STOCK_MESSAGES.resting;
}

export function isStockMessage(text: string): boolean {
  return Object.values(STOCK_MESSAGES).includes(text);
}

/** A message for a subagent, as its root gets it. */
export function relayedMessage(reference: string, text: string): string {
  return `Pass the message below to your subagent ${oneLine(reference)}.\n\n${text}`;
}

/** A revival of subagents, as their root gets it. */
export function relayedRevival(
  references: readonly string[],
  rootWasInterrupted: boolean,
  text: string,
): string {
  const [noun, them] = references.length === 1 ? ['subagent', 'it'] : ['subagents', 'each'];
  const names = references.map((reference) => oneLine(reference)).join(', ');
  const lead = rootWasInterrupted ? 'You were interrupted. ' : '';
  return `${lead}Your ${noun} ${names} did not finish. Resume ${them} with the message below, then continue.\n\n${text}`;
}

export const UP_TO_THE_ROOT = 'Whether it resumes its subagents is up to its model.';
export const ROOT_IS_AT_WORK = 'It is at work, and may resume its subagents by itself.';

export function rootComesFirst(why: string): string {
  return `Its root comes first. ${why}`;
}

export function describeRelay(rootName: string): string {
  return `It takes no messages itself, so the text goes to its root, “${oneLine(rootName, 80)}”, which is asked to pass it on.`;
}

/** Names the agent in a harness's question, since Revive All may ask several at once. */
export function consentFor(name: string, consent: Consent): Consent {
  return { ...consent, question: `${name}: ${consent.question}` };
}

export function attachedWarning(name: string, driver: 'window' | 'command'): string {
  return `This ${driver} will be the driver of ${oneLine(name)}: the revival lasts only while the ${driver} runs.`;
}

/** What to know before reviving an agent whose call was cut off. */
export function interruptionWarning(
  agent: Agent,
  leftovers: readonly LeftoverProcess[],
): string | null {
  const { debt } = agent;
  if (debt?.shape !== 'tool-window' || !isInterrupted(agent)) return leftoverWarning(leftovers);
  return `${leftoverWarning(leftovers) ?? ''} Interrupted: ${debt.calls.map(describeCall).join(', ')}.`.trim();
}

export function leftoverWarning(leftovers: readonly LeftoverProcess[]): string | null {
  if (leftovers.length === 0) return null;
  const named = leftovers
    .slice(0, PROCESSES_NAMED)
    .map(({ pid, command }) => `${pid} (${command})`);
  const rest =
    leftovers.length > named.length ? ` and ${leftovers.length - named.length} more` : '';
  return `An interrupted call may still be running, and could run twice: ${leftovers.length === 1 ? 'process' : 'processes'} ${named.join(', ')}${rest}.`;
}

export const REPLY_WOULD_GO_ASTRAY =
  'It was last written to by someone other than the agent that waits for its reply, so only a new message brings the reply back there.';

export function describeReplyTarget(name: string): string {
  return `The text goes under the name of ${oneLine(name, 80)}, so that the reply still goes there.`;
}
