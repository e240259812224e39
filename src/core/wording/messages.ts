/** The text of a message that leaves the machine. */

import type { FleetEvent } from '../model/event';
import type { Agent, Call, Debt } from '../model/vocabulary';
import { eventText, handleOf } from './events';
import { countOf, formatNumber, formatTime, oneLine } from './text';

/** With the limit on a line, this keeps a message within what Slack shows whole. */
const MOST_LINES = 10;
const LINE_LENGTH = 360;
const ZERO_WIDTH_SPACE = '\u200b';
const FULL_WIDTH_OFFSET = 0xfee0;
const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** A heading, and a line for each event. Every line starts with our own words, so none is a block of markup. */
export function messageText(host: string, heading: string, events: readonly FleetEvent[]): string {
  const lines = events.slice(0, MOST_LINES).map((event) => `• ${eventText(event)}`);
  if (events.length > MOST_LINES)
    lines.push(`• and ${formatNumber(events.length - MOST_LINES)} more`);
  return [`Foundling on ${host}: ${heading}`, ...lines]
    .map((line) => chatText(oneLine(line, LINE_LENGTH)))
    .join('\n');
}

export function lateText(text: string, writtenAt: number): string {
  return `${text}\nThis message is late. It was written at ${formatTime(writtenAt).slice(0, 16)}.`;
}

export const HEADINGS = {
  alarms: (count: number) => `${countOf(count, 'agent needs', 'agents need')} you.`,
  quiet: (count: number) => `${countOf(count, 'agent has', 'agents have')} gone quiet.`,
  deeds: (count: number) => `Keep Alive has seen to ${countOf(count, 'agent')}.`,
  test: 'this is a test. Alarms will be told here.',
  sight: (isBlind: boolean) => (isBlind ? 'deaths may go unnoticed.' : 'it can see again.'),
};

/**
 * One line that Slack and Mattermost show as it is. They share no escape for markup, so its
 * characters become their full-width forms. Spaces of no width break up mentions, emoji and
 * whatever would be made a link.
 */
export function chatText(line: string): string {
  return line
    .replace(/[*~`[\]\\|$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, (character) =>
      String.fromCharCode(character.charCodeAt(0) + FULL_WIDTH_OFFSET),
    )
    .replace(/(?!(?<=\d):\d\d\b(?!:))[@#.:](?=\S)/g, `${ZERO_WIDTH_SPACE}$&${ZERO_WIDTH_SPACE}`)
    .replace(/[&<>]/g, (character) => ENTITIES[character] ?? '');
}

/** The agent with nothing that it, its provider or the person wrote, but for a name that they chose. */
export function withoutQuotes(agent: Agent): Agent {
  const { wait, debt, words } = agent;
  return {
    ...agent,
    name: agent.namedFromPrompt ? handleOf(agent) : agent.name,
    goal: null,
    lastWords: undefined,
    // An empty quote keeps the banner from saying that there is no evidence.
    words: words && { ...words, text: '', gist: '' },
    debt: debt && bareDebt(debt),
    wait: wait && { ...wait, reason: null, call: wait.call && bareCall(wait.call) },
    notes: [],
    page: null,
  };
}

function bareDebt(debt: Debt): Debt {
  if (debt.shape === 'tool-window') return { ...debt, calls: debt.calls.map(bareCall) };
  if (debt.shape !== 'inbox') return debt;
  return { ...debt, senders: [countOf(debt.senders.length, 'sender')], lost: debt.lost && [] };
}

function bareCall(call: Call): Call {
  return { ...call, input: '' };
}
