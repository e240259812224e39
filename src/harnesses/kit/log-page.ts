/** Pages that stand in for a log where an agent has no readable one. */

import type { LogView } from '../../core/model/inspection';
import { countOf, formatTime, nonBlankLines, oneLine, plain } from '../../core/wording/text';

/** Returns a page that says why there is no log, and where one was looked for. */
export function nothingToOpen(
  name: string,
  explanation: readonly string[],
  searched: readonly string[],
): LogView {
  const lines = [
    oneLine(name),
    '',
    ...explanation,
    '',
    'Looked in:',
    ...searched.map((place) => `  ${place}`),
    '',
  ];
  return {
    kind: 'page',
    title: `${oneLine(name, 40)} (no log)`,
    text: plain(lines.join('\n')),
    line: 0,
  };
}

const EVENTS_SHOWN = 200;
const LINES_PER_EVENT = 20;
const LINE_LENGTH = 500;

export interface LoggedEvent {
  time: number;
  kind: string;
  text: string;
}

/** Returns the newest events of a record as a page of text, which opens at the last one. */
export function eventPage(
  name: string,
  origin: string,
  events: readonly LoggedEvent[],
  problem: string | null,
): LogView {
  const blocks = events.slice(-EVENTS_SHOWN).map(({ time, kind, text }) => {
    const lines = nonBlankLines(text).map((line) =>
      line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}…` : line,
    );
    const shown =
      lines.length > LINES_PER_EVENT
        ? [
            ...lines.slice(0, LINES_PER_EVENT),
            `… ${countOf(lines.length - LINES_PER_EVENT, 'more line')}`,
          ]
        : lines;
    return [`${formatTime(time)}  ${oneLine(kind)}`, ...shown.map((line) => `    ${line}`)];
  });
  const parts = [
    [oneLine(name), `The end of ${oneLine(origin, 1000)}`, ''],
    ...blocks,
    ...(problem === null ? [] : [[''], [oneLine(problem, 1000)]]),
  ];
  return {
    kind: 'page',
    title: `${oneLine(name, 40)}.log`,
    text: `${parts.flat().join('\n')}\n`,
    line: parts.slice(0, -1).flat().length,
  };
}
