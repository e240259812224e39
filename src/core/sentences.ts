/** Everything that is said about an agent's verdict, in the tree and on the command line alike. */

import {
  countOf,
  formatDuration,
  formatNumber,
  formatSeconds,
  formatTokens,
  oneLine,
} from './text';
import {
  isDriven,
  type Agent,
  type Call,
  type Cause,
  type Context,
  type Debt,
  type Orphan,
  type OwnHost,
  type State,
  type Wait,
} from './vocabulary';

/** What is needed to speak of time. */
export interface Moment {
  now: number;
  quietMinutes: number;
}

const GLYPHS: Record<State, string> = {
  streaming: '◐',
  working: '●',
  waiting: '◆',
  resting: '○',
  stopped: '■',
};

const STATES: Record<State, string> = {
  streaming: 'A model call is in flight.',
  working: 'A driver is at work on it.',
  waiting: 'It is parked on purpose.',
  resting: 'Its last model call ended cleanly.',
  stopped: 'Its last model call failed or was cut off, or none has run.',
};

const ORPHANS: Record<Orphan, string> = {
  'tool-window': 'Tool call has no driver',
  mail: 'Message has no driver',
  reply: 'Next reply has no driver',
  inbox: 'Inbox has no driver',
};

interface CauseWords {
  /** For the agent's row. */
  fact: string;
  /** For a banner with no orphan. */
  title: string;
  sentence: string;
  remedy: string;
}

const CAUSES: Record<Cause, CauseWords> = {
  unreadable: {
    fact: 'unreadable',
    title: 'Record cannot be read',
    sentence: 'Its record cannot be read.',
    remedy: 'Mend or remove the file named; a message will not help.',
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
  died: {
    fact: 'no driver',
    title: 'Driver died',
    sentence: 'Its driver died.',
    remedy: 'A message revives it.',
  },
};

const WAITS: Record<Wait['kind'], { fact: string; title: string; sentence: string }> = {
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

export const NO_WORDS = 'Nothing on disk says why.';
export const GONE = 'That agent no longer exists.';
export const UNTRUSTED = 'Foundling runs no engine until you trust this workspace.';

export function nameOf(agent: Pick<Agent, 'name'>): string {
  return oneLine(agent.name, 1000);
}

/** Two characters at most, which is all that a file decoration takes. */
export function badgeOf({ state, uncertain, attention }: Agent): string {
  if (attention) return `!${GLYPHS[state]}`;
  return uncertain ? `${GLYPHS[state]}?` : GLYPHS[state];
}

export function ageOf({ changedAt }: Agent, { now }: Moment): string | null {
  return changedAt > 0 ? formatDuration(now - changedAt) : null;
}

function isQuiet(agent: Agent, { now, quietMinutes }: Moment): boolean {
  return (
    isDriven(agent) &&
    !agent.wait &&
    quietMinutes > 0 &&
    agent.changedAt > 0 &&
    now - agent.changedAt >= quietMinutes * 60_000
  );
}

/** The few words beside its name: the fact first. */
export function summaryOf(agent: Agent, moment: Moment): string {
  const busy = isDriven(agent) && !agent.wait;
  const detail = busy
    ? (quietNote(agent, moment) ?? fullnessOf(agent.context))
    : ageOf(agent, moment);
  return joinParts([factOf(agent), countdownOf(agent, moment) ?? detail]);
}

export function countdownOf({ wait, uncertain }: Agent, { now }: Moment): string | null {
  if (wait?.until === undefined || uncertain) return null;
  const seconds = Math.ceil((wait.until - now) / 1000);
  return seconds > 0 ? `${formatSeconds(seconds * 1000)} left` : 'due now';
}

export function quietNote(agent: Agent, moment: Moment): string | null {
  if (!isQuiet(agent, moment)) return null;
  return joinParts([`quiet ${ageOf(agent, moment) ?? ''}`, runningCall(agent)?.tool]);
}

export function factOf({ state, uncertain, orphan, cause, wait }: Agent): string {
  if (cause) return CAUSES[cause].fact;
  if (orphan) return CAUSES.died.fact;
  if (uncertain) return 'driver unknown';
  return wait ? WAITS[wait.kind].fact : state;
}

export function joinParts(parts: readonly (string | null | undefined | false)[]): string {
  return parts
    .filter((part) => typeof part === 'string' && part !== '')
    .map((part) => oneLine(String(part)))
    .join(' · ');
}

function runningCall({ debt }: Agent): Call | undefined {
  return debt?.shape === 'tool-window' ? debt.calls[0] : undefined;
}

export interface Banner {
  title: string;
  /** The line beneath it. */
  detail: string;
}

export function bannerOf(agent: Agent): Banner | null {
  const { attention, orphan, cause, wait, words, debt } = agent;
  if (!attention) return null;
  if (wait && !cause) {
    return {
      title: WAITS[wait.kind].title,
      detail: oneLine(wait.reason ?? wait.call?.input ?? wait.remedy),
    };
  }
  const title = orphan ? ORPHANS[orphan] : CAUSES[cause ?? 'died'].title;
  if (!cause && debt?.shape === 'inbox') {
    const detail = `From ${listOf(debt.senders)}; a message delivers it.`;
    return { title, detail: words ? `${detail} ${words.gist}` : detail };
  }
  if (words) return { title, detail: words.gist };
  if (cause === 'died') return { title, detail: NO_WORDS };
  return { title, detail: remedyOf(agent) ?? NO_WORDS };
}

function listOf(names: readonly string[]): string {
  const shown = names.slice(0, 3).map((name) => oneLine(name, 60));
  return names.length > 3 ? `${shown.join(', ')} and ${names.length - 3} more` : shown.join(', ');
}

export function describeCall({ tool, input }: Call): string {
  return input === '' ? oneLine(tool) : `${oneLine(tool)} (${input})`;
}

function describeDebt(debt: Debt): string {
  switch (debt.shape) {
    case 'tool-window':
      return debt.calls.length === 1 && debt.calls[0]
        ? `Its call to ${describeCall(debt.calls[0])} has no result`
        : `Its calls to ${listOf(debt.calls.map(({ tool }) => tool))} have no result`;
    case 'mail':
      return 'A delivered message has no answer';
    case 'reply':
      return 'Every tool call is answered, but the next reply has not come';
    case 'inbox':
      return `Mail from ${listOf(debt.senders)} waits undelivered`;
  }
}

/** The verdict in whole sentences. */
export function verdictOf(agent: Agent, moment: Moment): string {
  const { driver, debt, wait, orphan, cause } = agent;
  const sentences: string[] = [];
  if (cause && cause !== 'died') sentences.push(CAUSES[cause].sentence);
  if (wait) {
    const call = wait.call ? `: ${describeCall(wait.call)}` : '';
    sentences.push(`${WAITS[wait.kind].sentence}${call}.`);
    if (wait.reason) sentences.push(`Reason: ${oneLine(wait.reason, 400).replace(/\.$/, '')}.`);
  } else if (orphan && debt) {
    sentences.push(`${describeDebt(debt)}, and nothing is driving it.`);
  } else if (driver.kind === 'unknown') {
    sentences.push(debt ? `${describeDebt(debt)}.` : 'It is owed nothing.');
  } else if (!cause) {
    const call = isDriven(agent) ? runningCall(agent) : undefined;
    sentences.push(call ? `It is running ${describeCall(call)}.` : STATES[agent.state]);
  }
  if (driver.kind === 'unknown') {
    sentences.push(
      `Foundling cannot tell whether anything drives it: ${oneLine(driver.why, 400)}.`,
    );
  }
  if (isQuiet(agent, moment))
    sentences.push(`It has written nothing for ${ageOf(agent, moment) ?? ''}.`);
  return sentences.join(' ');
}

export function remedyOf({ cause, orphan, fault, wait }: Agent): string | null {
  if (cause) return fault?.remedy ?? CAUSES[cause].remedy;
  if (orphan) return 'A message delivers it.';
  return wait?.remedy ?? null;
}

/** "42%", or the tokens where there is no window to divide by. */
export function fullnessOf({ percent, tokens, declared }: Context): string | null {
  if (percent !== null) return declared ? `${percent}%*` : `${percent}%`;
  return tokens === null ? null : `${formatTokens(tokens)} tokens`;
}

/** The same for the status bar, which has room to say what is missing. */
export function gaugeOf(context: Context): string {
  if (context.tokens === null) return '· no token count';
  return joinParts([fullnessOf(context), context.percent === null && 'window unknown']);
}

export function describeContext(context: Context): string[] {
  const { model, tokens, window, percent, compactAt, due, declared } = context;
  const onModel = model === null ? '' : ` on ${oneLine(model)}`;
  if (tokens === null) return [`Context: no token count recorded${onModel}.`];
  const lines = [
    window === null
      ? `Context: ${countOf(tokens, 'token')}${onModel}, window unknown.`
      : `Context: ${percent ?? 0}%, ${formatNumber(tokens)} of ${countOf(window, 'token')}${onModel}.`,
    declared && '* The window is your own figure, from foundling.contextWindows.',
    window === null &&
      `${context.windowHint ?? ''} To see a percent, declare it in foundling.contextWindows.`.trim(),
    compactAt !== null &&
      (due ? `Compaction is due: it starts at ${compactAt}%.` : `It compacts at ${compactAt}%.`),
    context.caveat,
    context.warning,
  ];
  return lines.filter((line) => typeof line === 'string');
}

export function needYou(count: number): string {
  return `${formatNumber(count)} ${count === 1 ? 'needs' : 'need'} you`;
}

export function childrenNeedYou(count: number): string {
  return `${countOf(count, 'child needs', 'children need')} you`;
}

/** The message that a revival starts from. */
export function suggestedMessage({ orphan, cause }: Agent): string {
  if (cause === 'truncated')
    return 'Your last reply was cut off at the output limit. Continue, in smaller pieces.';
  if (cause === 'stopped') return 'You were stopped. Continue where you left off.';
  if (orphan === 'tool-window') {
    return 'You were interrupted during a tool call. Check whether it took effect before repeating it, then continue.';
  }
  if (cause === 'refused' || cause === 'provider-error')
    return 'The last model call failed. Try again and continue.';
  if (orphan === 'inbox') return 'Read the messages that were waiting, then continue.';
  return orphan ? 'You were interrupted. Continue where you left off.' : 'Continue.';
}

/** For a source whose file watch failed. */
export function pollingNote(failure: string | null): string | null {
  return failure === null ? null : `Polling for changes, because ${failure}.`;
}

export function lendingNotice(name: string, lender: 'window' | 'command'): string {
  return `This ${lender} will be the driver of ${oneLine(name)}: the revival lasts only while the ${lender} runs.`;
}

export function notesOf({ notes, queued }: Agent): string[] {
  return queued === 0
    ? notes
    : [...notes, `${countOf(queued, 'message waits', 'messages wait')} undelivered.`];
}

export function describeHost({ pid, page, log }: OwnHost): string {
  return `The host that Foundling started is process ${pid}${page === null ? '' : `, at ${page}`}. It keeps running until you end it. Its log is ${log}.`;
}
