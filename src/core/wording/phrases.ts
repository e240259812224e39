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
  streaming: 'Its model is answering.',
  working: 'It is at work.',
  waiting: 'It is waiting, on purpose.',
  resting: 'It has finished its turn.',
  stopped: 'Its turn was cut short, or has not begun.',
};

export const ORPHANS: Record<Orphan, string> = {
  'tool-window': 'Tool call has no driver',
  mail: 'Message has no driver',
  reply: 'Next reply has no driver',
  inbox: 'Inbox has no driver',
};

export const REVIVE_IT = 'revive it';

export interface CauseWords {
  /** For the agent's row. */
  fact: string;
  /** For its banner. */
  title: string;
  /** What to do, in the two or three words that fit beside the title. */
  step: string;
  sentence: string;
  remedy: string;
}

export const CAUSES: Record<Cause, CauseWords> = {
  unreadable: {
    fact: 'unreadable',
    title: 'Record cannot be read',
    step: 'mend the file',
    sentence: 'Its record cannot be read.',
    remedy: 'Mend the file named; a message will not help.',
  },
  stopped: {
    fact: 'stopped on purpose',
    title: 'Stopped on purpose',
    step: REVIVE_IT,
    sentence: 'It was stopped on purpose.',
    remedy: 'A message starts it again.',
  },
  budget: {
    fact: 'budget spent',
    title: 'Budget is spent',
    step: 'raise it',
    sentence: 'Its budget is spent.',
    remedy: 'Raise the budget; until then a message will not help.',
  },
  refused: {
    fact: 'sign-in refused',
    title: 'Sign-in was refused',
    step: 'sign in',
    sentence: 'The provider rejected its credentials.',
    remedy: 'Sign in to the provider, then revive it.',
  },
  'provider-error': {
    fact: 'provider error',
    title: 'Model call failed',
    step: REVIVE_IT,
    sentence: 'Its last model call failed.',
    remedy: 'Revive it to retry.',
  },
  truncated: {
    fact: 'reply cut off',
    title: 'Reply was cut off',
    step: 'ask for less',
    sentence: 'Its reply hit the output limit.',
    remedy: 'Raise the output limit, or ask for less.',
  },
  unreleased: {
    fact: 'never released',
    title: 'Worker never released it',
    step: 'release it',
    sentence: "Its project's worker never released it, so every turn waits out the birth debounce.",
    remedy:
      "Mend or update the project's config worker, or use Release Agent. More messages will not help.",
  },
  uninterpreted: {
    fact: 'reply not taken',
    title: 'Nobody took its reply',
    step: 'mend the worker',
    sentence: 'Response parsing is off, and no worker has acted on its last reply.',
    remedy: "Mend the project's worker; until then a message will not help.",
  },
  unreported: {
    fact: 'never reported',
    title: 'Parent was never told',
    step: REVIVE_IT,
    sentence: 'It finished, but its parent was never given its result and is still waiting.',
    remedy: "Revive it: the message goes under its parent's name, so that it reports.",
  },
  conflict: {
    fact: 'changes dropped',
    title: 'Changes were dropped',
    step: 'copy its files',
    sentence: "Its edits could not be applied to its parent's files, and the parent was not told.",
    remedy:
      "Copy its files into its parent's worktree without merging, then dismiss this; a message to it will not help.",
  },
  died: {
    fact: 'no driver',
    title: 'Driver died',
    step: REVIVE_IT,
    sentence: 'Its driver died.',
    remedy: 'A message revives it.',
  },
};

/** These take the place of the words for `stopped` where the record does not say who stopped it. */
export const INTERRUPTED: CauseWords = {
  fact: 'interrupted',
  title: 'Interrupted',
  step: REVIVE_IT,
  sentence: 'It was interrupted by a signal, and nothing points to a shutdown.',
  remedy: CAUSES.stopped.remedy,
};

/** These take the place of the words for `provider-error`. */
export const FAILURES: Record<Failure, CauseWords> = {
  'rate-limit': {
    fact: 'rate-limited',
    title: 'Rate limit reached',
    step: REVIVE_IT,
    sentence: 'The provider throttled its last model call.',
    remedy: 'Wait a moment, then revive it.',
  },
  'usage-limit': {
    fact: 'usage limit',
    title: 'Usage limit reached',
    step: 'wait',
    sentence: "It has reached its plan's usage limit.",
    remedy: 'Revive it once the allowance has reset; until then a message will not help.',
  },
  outage: {
    fact: 'provider down',
    title: 'Provider is down',
    step: REVIVE_IT,
    sentence: 'The provider was down, overloaded or out of reach.',
    remedy: 'Revive it to retry.',
  },
  credit: {
    fact: 'out of credit',
    title: 'Credit is spent',
    step: 'top it up',
    sentence: "The account's balance, or its key's cap, is spent.",
    remedy: 'Top up the account; until then a message will not help.',
  },
  overfull: {
    fact: 'context overfull',
    title: 'Context is overfull',
    step: 'compact it',
    sentence: "Its prompt exceeds the model's window.",
    remedy: 'Compact it, or use a larger model; until then a message will not help.',
  },
  history: {
    fact: 'history rejected',
    title: 'Transcript is rejected',
    step: 'rewind it',
    sentence: 'The provider rejects something in its transcript.',
    remedy: 'Fork or rewind it to before that point; every message would get the same error.',
  },
  model: {
    fact: 'model unusable',
    title: 'Model cannot be used',
    step: 'pick another',
    sentence: 'Its model is missing, or unfit for the request.',
    remedy: 'Choose another model; until then a message will not help.',
  },
  declined: {
    fact: 'content declined',
    title: 'Model declined to answer',
    step: 'reword it',
    sentence: 'The model, or a filter in front of it, refused the content.',
    remedy: 'Reword the request in a new message.',
  },
  other: CAUSES['provider-error'],
};

export const WAITS: Record<Wait['kind'], { fact: string; title: string; sentence: string }> = {
  hold: {
    fact: 'call held',
    title: 'Call is held for you',
    sentence: 'A tool call is held until you allow or refuse it',
  },
  approval: {
    fact: 'needs approval',
    title: 'Call awaits approval',
    sentence: 'A tool call awaits your approval',
  },
  debounce: {
    fact: 'waiting',
    title: 'Turn is being held',
    sentence: 'Its next turn waits a moment for more messages',
  },
  pause: { fact: 'paused', title: 'Paused until you write', sentence: 'It is paused' },
  question: {
    fact: 'has a question',
    title: 'Question awaits you',
    sentence: 'It has asked you a question',
  },
};
