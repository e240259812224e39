import { onlyWaits } from '../../core/alarms/urgency';
import type { UsageHistory } from '../../core/history/usage';
import { isActive, type Family } from '../../core/model/family';
import { isDriven, type Agent, type LeftoverProcess } from '../../core/model/vocabulary';
import { describeContext } from '../../core/wording/context';
import { leftoverWarning } from '../../core/wording/reviving';
import {
  badgeOf,
  nameOf,
  notesOf,
  remedyOf,
  silenceOf,
  summaryOf,
  verdictOf,
  type TimeContext,
} from '../../core/wording/sentences';
import { countOf, formatNumber, plain } from '../../core/wording/text';
import { relativeWithin } from '../../system/paths';
import { tagsOf } from '../tree/appearance';
import type { Chart, Heading } from './protocol';

/** By the tag that a row needs for the same action. */
const ACTIONS = [
  ['revivable', 'Revive…', 'reviveAgent'],
  ['resumable', 'Resume Without a Message', 'resumeAgent'],
  ['release', 'Release Agent', 'releaseAgent'],
  ['page', 'Open Host Page', 'openHostPage'],
  ['agent', 'Open Driver Log', 'openDriverLog'],
  ['request-history', 'Request History', 'showRequestHistory'],
  ['stoppable', 'Stop…', 'stopAgent'],
  ['alarm', 'Dismiss', 'dismissAlarm'],
] as const;

export function headingOf(
  family: Family,
  leftovers: readonly LeftoverProcess[],
  time: TimeContext,
): Heading {
  const { agent } = family;
  const { attention, wait, words, debt, goal } = agent;
  const tags = tagsOf(agent, isActive(family));
  const calls = debt?.shape === 'tool-window' ? debt.calls : [];
  return {
    name: nameOf(agent),
    badge: badgeOf(agent),
    summary: `${summaryOf(agent, time)} · ${agent.harness}`,
    tone: attention
      ? onlyWaits(agent)
        ? 'waiting'
        : 'alarm'
      : isDriven(agent)
        ? 'driven'
        : 'plain',
    verdict: [verdictOf(agent, time), silenceOf(agent), leftoverWarning(leftovers)]
      .filter(Boolean)
      .join(' '),
    remedy: remedyOf(agent),
    quote: words && {
      text: plain(words.text),
      file: plain(relativeWithin(agent.source, words.file)),
    },
    context: describeContext(agent.context).map((line) =>
      line.replace(/^Context: (.)/, (_, first: string) => first.toUpperCase()),
    ),
    notes: [...notesOf(agent), goal && `Goal: ${goal}`].flatMap((note) =>
      note ? plain(note) : [],
    ),
    unanswered: {
      ids: calls.map(({ id }) => id),
      label: wait ? 'awaits you' : isDriven(agent) ? 'running' : 'no result',
    },
    streaming: agent.state === 'streaming',
    actions: ACTIONS.filter(([tag]) => tags.includes(tag)).map(([, title, command]) => ({
      title,
      command,
    })),
  };
}

export function describeDriver({ driver }: Agent): string {
  if (driver.kind === 'unknown') return `unknown: ${driver.why}`;
  if (driver.kind === 'gone') return 'none';
  return driver.pid === null ? 'on the server' : `process ${driver.pid}`;
}

export function chartOf(
  { context }: Agent,
  { points, calls, spent, descendants, spentByDescendants }: UsageHistory,
): Chart {
  const totals: Chart['totals'] = [
    ['Model calls', formatNumber(calls)],
    ['Tokens used', formatNumber(spent)],
  ];
  if (descendants > 0) {
    totals.push(
      [`By ${countOf(descendants, 'descendant')}`, formatNumber(spentByDescendants)],
      ['In all', formatNumber(spent + spentByDescendants)],
    );
  }
  return { points, window: context.window, compactAt: context.compactAt, totals };
}
