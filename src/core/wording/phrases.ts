/** The fixed words for each value of the vocabulary. */

import type { Cause, Failure, Orphan, State, Wait } from '../model/vocabulary';

export const GLYPHS: Record<State, string> = {
  streaming: '◐',
  working: '●',
  waiting: '◆',
  resting: '○',
  stopped: '■',
};

export const STATES: Record<State, string> = {
  streaming: 'A model call is in flight.',
  working: 'A driver is at work on it.',
  waiting: 'It is parked on purpose.',
  resting: 'Its last model call ended cleanly.',
  stopped: 'Its last model call failed or was cut off, or none has run.',
};

export const ORPHANS: Record<Orphan, string> = {
  'tool-window': 'Tool call has no driver',
  mail: 'Message has no driver',
  reply: 'Next reply has no driver',
  inbox: 'Inbox has no driver',
};

export interface CauseWords {
  /** For the agent's row. */
  fact: string;
  /** For a banner with no orphan. */
  title: string;
  sentence: string;
  remedy: string;
}

export const CAUSES: Record<Cause, CauseWords> = {
  unreadable: {
    fact: 'unreadable',
    title: 'Record cannot be read',
    sentence: 'Its record cannot be read.',
    remedy: 'Mend the file named; a message will not help.',
  },
  stopped: {
    fact: 'stopped on purpose',
    title: 'Stopped on purpose',
    sentence: 'It was stopped on purpose.',
    remedy: 'A message starts it again.',
  },
  budget: {
    fact: 'budget spent',
    title: 'Budget is spent',
    sentence: 'Its budget is spent.',
    remedy: 'Raise the budget; until then a message will not help.',
  },
  refused: {
    fact: 'sign-in refused',
    title: 'Sign-in was refused',
    sentence: 'The provider rejected its credentials.',
    remedy: 'Sign in to the provider, then revive it.',
  },
  'provider-error': {
    fact: 'provider error',
    title: 'Model call failed',
    sentence: 'Its last model call failed.',
    remedy: 'Revive it to retry.',
  },
  truncated: {
    fact: 'reply cut off',
    title: 'Reply was cut off',
    sentence: 'Its reply hit the output limit.',
    remedy: 'Raise the output limit, or ask for less.',
  },
  unreleased: {
    fact: 'never released',
    title: 'Worker never released it',
    sentence: "Its project's worker never released it, so every turn waits out the birth debounce.",
    remedy:
      "Mend or update the project's config worker, or use Release Agent. More messages will not help.",
  },
  uninterpreted: {
    fact: 'reply not taken',
    title: 'Nobody took its reply',
    sentence: 'Response parsing is off, and no worker has acted on its last reply.',
    remedy: "Mend the project's worker; until then a message will not help.",
  },
  unreported: {
    fact: 'never reported',
    title: 'Parent was never told',
    sentence: 'It finished, but its parent was never given its result and is still waiting.',
    remedy: "Revive it: the message goes under its parent's name, so that it reports.",
  },
  conflict: {
    fact: 'changes dropped',
    title: 'Changes were dropped',
    sentence: "Its work could not be applied to its parent's, and was dropped without a word.",
    remedy:
      "Copy its files into its parent's worktree without merging, then dismiss this; a message to it will not help.",
  },
  died: {
    fact: 'no driver',
    title: 'Driver died',
    sentence: 'Its driver died.',
    remedy: 'A message revives it.',
  },
};

/** These take the place of the words for `stopped` where the record does not say who stopped it. */
export const INTERRUPTED: CauseWords = {
  fact: 'interrupted',
  title: 'Interrupted',
  sentence: 'It was interrupted by a signal, and nothing points to a shutdown.',
  remedy: CAUSES.stopped.remedy,
};

/** These take the place of the words for `provider-error`. */
export const FAILURES: Record<Failure, CauseWords> = {
  'rate-limit': {
    fact: 'rate-limited',
    title: 'Provider is throttling it',
    sentence: 'The provider throttled its last model call.',
    remedy: 'Wait a moment, then revive it.',
  },
  'usage-limit': {
    fact: 'usage limit',
    title: 'Usage limit reached',
    sentence: "Its plan's allowance was spent.",
    remedy: 'Revive it once the allowance has reset; until then a message will not help.',
  },
  outage: {
    fact: 'provider down',
    title: 'Provider did not answer',
    sentence: 'The provider was down, overloaded or out of reach.',
    remedy: 'Revive it to retry.',
  },
  credit: {
    fact: 'out of credit',
    title: 'Credit is spent',
    sentence: "The account's balance, or its key's cap, is spent.",
    remedy: 'The account is out of credit, so a message will not help until it is topped up.',
  },
  overfull: {
    fact: 'context overfull',
    title: 'Context is overfull',
    sentence: "Its prompt exceeds the model's window.",
    remedy:
      'Its context is overfull, so a message will not help: compact it, or use a larger model.',
  },
  history: {
    fact: 'history rejected',
    title: 'Transcript is rejected',
    sentence: 'The provider rejects something in its transcript.',
    remedy: 'Fork or rewind it to before that point; every message would get the same error.',
  },
  model: {
    fact: 'model unusable',
    title: 'Model cannot be used',
    sentence: 'Its model is missing, or unfit for the request.',
    remedy: 'Choose another model; until then a message will not help.',
  },
  declined: {
    fact: 'content declined',
    title: 'Model declined to answer',
    sentence: 'The model, or a filter in front of it, refused the content.',
    remedy: 'Reword the request in a new message.',
  },
  other: CAUSES['provider-error'],
};

export const WAITS: Record<Wait['kind'], { fact: string; title: string; sentence: string }> = {
  hold: {
    fact: 'call held',
    title: 'Call awaits a ruling',
    sentence: 'A tool call is held for a ruling',
  },
  approval: {
    fact: 'needs approval',
    title: 'Call awaits approval',
    sentence: 'A tool call awaits your approval',
  },
  debounce: {
    fact: 'waiting',
    title: 'Turn is being held',
    sentence: 'Its next turn is held in a debounce window',
  },
  pause: { fact: 'paused', title: 'Paused until you write', sentence: 'It is paused' },
  question: {
    fact: 'has a question',
    title: 'Question awaits you',
    sentence: 'It has asked you a question',
  },
};
