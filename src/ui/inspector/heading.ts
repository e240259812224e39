import { onlyWaits } from '../../core/alarms/urgency';
import type { UsageHistory } from '../../core/history/usage';
import { ASK_WINDOW, RESUME_IN_TERMINAL, STOP, type Action } from '../../core/model/actions';
import { awaitsAnswer } from '../../core/model/answer';
import { isHandled } from '../../core/model/decision';
import type { Family } from '../../core/model/family';
import type { Cover } from '../../core/model/keep-alive';
import { isDriven, isProven, type Agent, type LeftoverProcess } from '../../core/model/vocabulary';
import { availableActions, offersRevival } from '../../core/revive/offers';
import { describeContext } from '../../core/wording/context';
import { leftoverWarning } from '../../core/wording/reviving';
import {
  badgeOf,
  familySummaryOf,
  nameOf,
  notesOf,
  textWithoutQuote,
  verdictSentencesOf,
  type TimeContext,
} from '../../core/wording/sentences';
import { formatNumber, plain } from '../../core/wording/text';
import { relativeWithin } from '../../system/paths';
import { adviceFor, describeKeepAlive, isScheduled, needsYou } from '../tree/keep-alive';
import type { Button, Chart, Heading } from './protocol';

export function headingOf(
  family: Family,
  cover: Cover | null,
  leftovers: readonly LeftoverProcess[],
  time: TimeContext,
): Heading {
  const { agent } = family;
  const { wait, words, debt, goal } = agent;
  const calls = debt?.shape === 'tool-window' ? debt.calls : [];
  return {
    name: nameOf(agent),
    badge: badgeOf(agent),
    summary: `${familySummaryOf(family, time)} · ${agent.harness}`,
    tone: toneOf(agent),
    verdict: [
      ...verdictSentencesOf(agent, time),
      textWithoutQuote(agent),
      leftoverWarning(leftovers),
      describeKeepAlive(agent, cover, time),
    ].filter((paragraph) => paragraph !== null),
    remedy: adviceFor(agent),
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
    buttons: buttonsOf(family, leftovers),
  };
}

/** Returns the inspector's buttons: what could get the agent going, what to read, then what ends it. */
export function buttonsOf(family: Family, leftovers: readonly LeftoverProcess[] = []): Button[] {
  const { agent } = family;
  const actions = availableActions(family);
  const buttonsFor = (matches: (action: Action) => boolean): Button[] =>
    actions.filter(matches).map(({ id, title }) => ({ title, command: 'runAction', action: id }));
  const buttonIf = (shown: boolean, title: string, command: string): Button[] =>
    shown ? [{ title, command }] : [];
  const isAside = ({ id, readOnly }: Action): boolean =>
    readOnly === true || id === RESUME_IN_TERMINAL.id || id === ASK_WINDOW.id;
  const remedies = [
    ...buttonIf(awaitsAnswer(agent), 'Answer…', 'answerAgent'),
    ...buttonIf(isScheduled(agent), 'Revive Now', 'reviveNow'),
    ...buttonIf(offersRevival(agent), 'Revive…', 'reviveAgent'),
    ...buttonsFor((action) => !isAside(action) && action.id !== STOP.id),
    ...buttonIf(agent.page !== null, 'Open Host Page', 'openHostPage'),
  ];
  const highlighted = needsYou(agent) || isDriven(agent) || awaitsAnswer(agent);
  return [
    ...remedies.map((button, index) => ({ ...button, primary: highlighted && index === 0 })),
    { title: 'Open Driver Log', command: 'openDriverLog' },
    { title: 'Show What It Changed', command: 'showChanges' },
    ...buttonsFor(isAside),
    ...buttonIf(leftovers.some(isProven), 'End Leftover Tool…', 'endTool'),
    ...buttonsFor(({ id }) => id === STOP.id),
    ...buttonIf(isScheduled(agent), 'Cancel Revival', 'cancelRevival'),
    ...buttonIf(agent.attention, 'Dismiss', 'dismissAlarm'),
  ];
}

function toneOf(agent: Agent): Heading['tone'] {
  if (agent.attention) return onlyWaits(agent) || isHandled(agent.decision) ? 'waiting' : 'alarm';
  return isDriven(agent) ? 'driven' : 'plain';
}

export function chartOf({ context }: Agent, { points, calls }: UsageHistory): Chart {
  const totals: Chart['totals'] = [['Model calls', formatNumber(calls)]];
  return { points, window: context.window, compactAt: context.compactAt, totals };
}
