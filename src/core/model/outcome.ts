/** What came of trying to reach an agent: a reason for programs, and the sentence made from it. */

import type { Redirect } from './harness';
import type { Failure } from './vocabulary';

/** How long an attempt is followed before the person is told how it stands. */
export const PROOF_TIMEOUT_MS = 60_000;

type Kind =
  | 'revived'
  /** The harness has the message, and nothing has gone wrong so far. */
  | 'sent'
  /** Not sent, as there was no need. */
  | 'needless'
  /** Not sent, though the person may insist. */
  | 'withheld'
  | 'failed'
  /** It may yet take effect. Sending again could say it twice. */
  | 'unconfirmed';

/** What became of the message. `none` also where a driver was started without one. */
export type Delivery = 'none' | 'unknown' | 'queued' | 'delivered';

/** Why a driver was started without a message. */
export type Resumed = 'as-asked' | 'has-message' | 'may-have-message';

const PROOF_SECONDS = PROOF_TIMEOUT_MS / 1000;

const REASONS = {
  answered: ['revived', (name) => `Revived ${name}.`],
  replied: ['revived', (name) => `${name} answered.`],
  sent: ['sent', (name) => `Sent to ${name}.`],
  resumed: ['sent', (name) => `Started a driver for ${name}.`],
  'no-answer-yet': [
    'sent',
    (name) => `${name} has a driver, but its model has not answered after ${PROOF_SECONDS} s.`,
  ],
  recovered: ['needless', (name) => `${name} has moved on meanwhile.`],
  'has-driver': ['needless', (name) => `${name} already has a driver.`],
  'owed-nothing': ['needless', (name) => `${name} is owed nothing.`],
  'stopped-meanwhile': ['needless', (name) => `${name} has been stopped meanwhile.`],
  'being-revived': ['needless', (name) => `Another window or command is reviving ${name} now.`],
  'sent-by-another': [
    'needless',
    (name) => `Another window or command has just sent ${name} a message.`,
  ],
  'would-not-help': ['withheld', (name) => `A message would not help ${name} yet.`],
  'needs-message': ['withheld', (name) => `${name} was not resumed.`],
  'still-queued': ['withheld', (name) => `An earlier message to ${name} is still queued.`],
  'may-have-been-sent': [
    'withheld',
    (name) => `An earlier attempt was cut short, and ${name} may have its message already.`,
  ],
  'bad-message': ['failed', () => ''],
  'cannot-resume': ['failed', (name) => `${name} cannot be resumed without a message.`],
  'no-program': ['failed', () => ''],
  'no-journal': ['failed', () => ''],
  'not-accepted': ['failed', () => ''],
  cancelled: ['failed', () => 'Cancelled.'],
  'provider-failing': ['failed', () => 'Its provider has just failed another agent.'],
  'model-failed': ['failed', (name) => `Reviving ${name} failed: its model call was turned down.`],
  'driver-ended': ['failed', (name) => `Reviving ${name} failed: its driver ended with no answer.`],
  'still-held': ['failed', (name) => `The call of ${name} is still held.`],
  'no-driver': ['unconfirmed', (name) => `No driver came for ${name}.`],
  unproven: [
    'unconfirmed',
    (name) =>
      `${name} has not answered after ${PROOF_SECONDS} s, and Foundling has seen no driver.`,
  ],
  disappeared: ['unconfirmed', (name) => `${name} has disappeared.`],
  interrupted: ['unconfirmed', () => ''],
} as const satisfies Record<string, [Kind, (name: string) => string]>;

export type Reason = keyof typeof REASONS;

export interface OutcomeFacts extends Redirect {
  reason: Reason;
  delivery: Delivery;
  /** Sentences that say more, such as the provider's or the engine's own words. */
  detail?: string;
  /** For `model-failed`. */
  failure?: Failure | 'refused';
  resumed?: Resumed;
}

export interface Outcome extends OutcomeFacts {
  kind: Kind;
  sentence: string;
}

const DELIVERIES: Record<Delivery, string> = {
  none: 'Nothing was sent.',
  unknown: 'The message may have been sent.',
  queued: 'The message is queued.',
  delivered: 'The message was delivered.',
};

/** `name` must be plain text already. */
export function outcomeOf(name: string, facts: OutcomeFacts): Outcome {
  const [kind, lead] = REASONS[facts.reason];
  const sentences = [lead(name), facts.detail, messageFate(kind, facts)];
  return { ...facts, kind, sentence: sentences.filter(Boolean).join(' ') };
}

function messageFate(kind: Kind, { delivery, resumed }: OutcomeFacts): string | null {
  if (resumed === 'has-message') return 'It had the message already, so no second copy was sent.';
  if (resumed === 'may-have-message')
    return 'It may have had the message from an attempt that was cut short, so none was sent.';
  return resumed || kind === 'revived' || kind === 'sent' ? null : DELIVERIES[delivery];
}

/** The harness is known to have the message, so no box should keep the text. */
export function wasTaken({ delivery, resumed }: Partial<OutcomeFacts>): boolean {
  return resumed === 'has-message' || delivery === 'queued' || delivery === 'delivered';
}

/** The agent no longer needs reviving, whoever saw to it. */
export function isMended({ kind, reason }: Outcome): boolean {
  return kind === 'revived' || reason === 'recovered' || reason === 'has-driver';
}
