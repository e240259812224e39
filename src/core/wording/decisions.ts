/** What is said of Keep Alive's decision about an agent. */

import type { Decision, GaveUp, SkipReason, WaitReason } from '../model/decision';
import { countOf, formatTime, formatTimeLeft } from './text';

/** A wait longer than this is given as a time of day. */
const COUNTDOWN_MS = 20 * 60_000;
const NAME_IT = 'Keep Alive revives such an agent only if it is turned on for that very agent.';

/** For each reason, a few words for a row and then the whole story. */
const SKIPS: Record<SkipReason, [label: string, sentence: string]> = {
  uncertain: ['driver unknown', 'Something may still be driving it.'],
  waiting: ['waits for you', 'It is waiting for an answer that only you can give.'],
  dismissed: ['dismissed', 'You dismissed its alarm.'],
  hidden: ['archived', 'It is archived, or was never used.'],
  stopped: ['stopped', 'It was stopped, and did not die.'],
  'needs-mending': ['needs you first', 'A message alone would not help it.'],
  'no-reset-time': ['no reset time', 'The provider did not say when its limit resets.'],
  'stopped-child': ['only a stopped child', "Its only mail is a stopped child's result."],
  'root-spared': ['its root is left alone', 'The agent at the top of its family is left alone.'],
  superseded: ['went on elsewhere', 'Its work has since gone on in another session.'],
  'too-old': ['too old', 'It had been like this for over 12 hours when Keep Alive first saw it.'],
  'resumes-itself': ['resumes by itself', 'It is still open, and will resume by itself.'],
  'needs-confirmation': ['needs your consent', 'Reviving it needs a confirmation from you.'],
  'no-program': ['program not found', 'The program that would revive it was not found.'],
  untrusted: ['workspace not trusted', 'This window runs nothing until you trust its workspace.'],
  'tool-running': ['tool still running', 'It is revived once its interrupted call has ended.'],
  'root-at-work': ['its root is still working', 'It is revived once its root has ended its turn.'],
  unchecked: ['check is stuck', 'Checking whether it can be revived has taken over five minutes.'],
  'maybe-closed': ['you may have closed it', `You may have closed it on purpose. ${NAME_IT}`],
  'maybe-stopped': ['you may have stopped it', `You may have stopped it on purpose. ${NAME_IT}`],
  'flags-unseen': [
    'launch flags unknown',
    `Foundling did not see how it was started, so a revival could lose its restrictions. ${NAME_IT}`,
  ],
  'distant-reset': ['reset is far off', `Its limit resets in over 24 hours. ${NAME_IT}`],
  cancelled: ['cancelled', 'You cancelled this revival.'],
  paused: ['paused', 'Keep Alive is paused.'],
  'daily-cap': ['daily cap reached', 'The cap on unattended revivals in a day has been reached.'],
  'no-ledger': ['cannot keep count', 'Keep Alive cannot record its tries, so it makes none.'],
};

const UNTIMED_WAITS: Partial<Record<WaitReason, [label: string, sentence: string]>> = {
  'tool-running': ['revives when its tool ends', 'once its interrupted call has ended'],
  'root-at-work': ['revives after its root', 'once its root has ended its turn without it'],
  provider: ['waits for the provider', 'once its provider has answered another agent'],
};
const SOON = ['reviving soon', 'in a moment'] as const;

const GIVE_UPS: Record<GaveUp['reason'], string> = {
  'hourly-limit': 'it was tried three times in an hour',
  'daily-limit': 'it was tried six times in a day',
  'same-call': 'the same tool call has killed it twice',
  'long-outage': 'its provider has been down for 12 hours',
  'left-by-root': 'its root was asked to resume it, and did not',
  withheld: 'it may have a message already, or one would not help',
};

/** What comes next, in a few words for a row: "retry in 28 s", "resumes at 03:00". */
export function decisionLabel(decision: Decision, now: number): string {
  switch (decision.kind) {
    case 'send':
      return 'reviving';
    case 'skip':
      return `not revived: ${SKIPS[decision.reason][0]}`;
    case 'gave-up':
      return `gave up${afterTries(decision)}`;
    case 'wait': {
      const { reason, until } = decision;
      if (until === null || until <= now) return (UNTIMED_WAITS[reason] ?? SOON)[0];
      const verb = reason === 'reset' ? 'resumes' : reason === 'retry' ? 'retry' : 'reviving';
      return `${verb} ${when(until, now)}`;
    }
  }
}

/** The same in whole sentences. It quotes nothing from the agent. */
export function decisionSentence(decision: Decision, now: number): string {
  switch (decision.kind) {
    case 'send':
      return 'Keep Alive is reviving it.';
    case 'skip':
      return `Keep Alive leaves it alone. ${SKIPS[decision.reason][1]}`;
    case 'gave-up':
      return `Keep Alive gave up${afterTries(decision)}: ${GIVE_UPS[decision.reason]}.`;
    case 'wait': {
      const { reason, until } = decision;
      const isTimed = until !== null && until > now;
      return `Keep Alive will revive it ${isTimed ? when(until, now) : (UNTIMED_WAITS[reason] ?? SOON)[1]}.`;
    }
  }
}

function afterTries({ tries }: GaveUp): string {
  return tries === 0 ? '' : ` after ${countOf(tries, 'try', 'tries')}`;
}

/** "in 28 s", "at 03:00", or with the date if it is a day or more away. */
function when(time: number, now: number): string {
  if (time - now <= COUNTDOWN_MS) return `in ${formatTimeLeft(time - now)}`;
  return `at ${formatTime(time).slice(time - now < 24 * 60 * 60_000 ? 11 : 0, 16)}`;
}
