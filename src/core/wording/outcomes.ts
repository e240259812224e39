/** The sentence for each outcome of a revival. */

import {
  KIND_OF_REASON,
  PROOF_TIMEOUT_MS,
  isMended,
  type Delivery,
  type Outcome,
  type OutcomeFacts,
  type OutcomeKind,
  type Reason,
} from '../model/outcome';
import type { Agent } from '../model/vocabulary';
import { notRevived } from './leftovers';
import { nameOf } from './sentences';
import { countOf, oneLine } from './text';

const PROOF_SECONDS = PROOF_TIMEOUT_MS / 1000;

/** The opening sentence. It is empty where the outcome's `detail` says it all. */
const LEADS: Record<Reason, (name: string) => string> = {
  answered: (name) => `Revived ${name}.`,
  replied: (name) => `${name} answered.`,
  sent: (name) => `Sent to ${name}.`,
  resumed: (name) => `Started a driver for ${name}.`,
  'no-answer-yet': (name) =>
    `${name} has a driver, but its model has not answered after ${PROOF_SECONDS} s.`,
  recovered: (name) => `${name} has moved on meanwhile.`,
  'has-driver': (name) => `${name} already has a driver.`,
  'owed-nothing': (name) => `${name} has no unfinished work.`,
  'stopped-meanwhile': (name) => `${name} has been stopped meanwhile.`,
  'being-revived': (name) => `Another window or command is reviving ${name} now.`,
  'sent-by-another': (name) => `Another window or command has just sent ${name} a message.`,
  'would-not-help': (name) => `A message would not help ${name} yet.`,
  'needs-message': (name) => `${name} was not resumed.`,
  'still-queued': (name) => `An earlier message to ${name} is still queued.`,
  'may-have-been-sent': (name) =>
    `An earlier attempt was cut short, and ${name} may have its message already.`,
  'bad-message': () => '',
  'cannot-resume': (name) => `${name} cannot be resumed without a message.`,
  'no-program': () => '',
  'no-journal': () => '',
  'not-accepted': () => '',
  'tool-running': notRevived,
  cancelled: () => 'Cancelled.',
  'provider-failing': () => 'Its provider has just failed another agent.',
  'model-failed': (name) => `Reviving ${name} failed: its model call was turned down.`,
  'driver-ended': (name) => `Reviving ${name} failed: its driver ended with no answer.`,
  'still-held': (name) => `The call of ${name} is still held.`,
  'no-driver': (name) => `No driver came for ${name}.`,
  unproven: (name) =>
    `${name} has not answered after ${PROOF_SECONDS} s, and Foundling has seen no driver.`,
  disappeared: (name) => `${name} has disappeared.`,
  interrupted: () => '',
};

const DELIVERIES: Record<Delivery, string> = {
  none: 'Nothing was sent.',
  unknown: 'The message may have been sent.',
  queued: 'The message is queued.',
  delivered: 'The message was delivered.',
};

/** Adds the kind and the sentence to what happened. `name` must be plain text, and loses a final full stop. */
export function outcomeOf(name: string, facts: OutcomeFacts): Outcome {
  const kind = KIND_OF_REASON[facts.reason];
  const sentences = [
    LEADS[facts.reason](name.replace(/(?<=[^.])\.$/, '')),
    facts.detail,
    deliverySentence(kind, facts),
  ];
  return { ...facts, kind, sentence: sentences.filter(Boolean).join(' ') };
}

function deliverySentence(kind: OutcomeKind, { delivery, resumed }: OutcomeFacts): string | null {
  if (resumed === 'has-message') return 'It had the message already, so no second copy was sent.';
  if (resumed === 'may-have-message')
    return 'It may have had the message from an attempt that was cut short, so none was sent.';
  return resumed || kind === 'revived' || kind === 'sent' ? null : DELIVERIES[delivery];
}

export interface BatchReport {
  summary: string;
  /** Each agent, with its outcome beneath. */
  page: string;
  allMended: boolean;
}

/** What the person is told after reviving many agents. */
export function batchReport(outcomes: ReadonlyMap<Agent, Outcome>): BatchReport {
  const all = [...outcomes.values()];
  const revived = all.filter(({ kind }) => kind === 'revived').length;
  const mended = all.filter(isMended).length;
  const others = mended > revived ? ` ${mended - revived} more needed no reviving.` : '';
  const lines = [...outcomes].map(
    ([agent, outcome]) =>
      `${markOf(outcome)} ${nameOf(agent)}\n    ${oneLine(outcome.sentence, 2000)}\n`,
  );
  return {
    summary: `Revived ${revived} of ${countOf(all.length, 'agent')}.${others}`,
    page: lines.join(''),
    allMended: mended === all.length,
  };
}

function markOf(outcome: Outcome): string {
  if (isMended(outcome)) return '✓';
  return outcome.kind === 'sent' || outcome.reason === 'being-revived' ? '…' : '✗';
}
