import { basename } from 'node:path';
import { ifReadable, readTail } from '../system/files';
import type { LogView } from './harness';
import { countOf, formatTime, nonBlankLines, oneLine, plain } from './text';

/** A remote editor asks before it opens 10 MB, so a log opens whole only well under that. */
const WHOLE_FILE_BYTES = 5 * 1024 * 1024;
const TAIL_BYTES = 256 * 1024;

/** A file at its last meaningful line, or its tail if the editor would balk. Null if it cannot be read. */
export function fileView(path: string, isMeaningful: (line: string) => boolean): LogView | null {
  const log = ifReadable(() => readLog(path));
  if (!log) return null;
  const { text, whole } = log;
  const line = lastLine(text, isMeaningful);
  return whole
    ? { kind: 'file', path, line }
    : { kind: 'page', title: `${basename(path)} (tail)`, text, line };
}

/** What the editor shows of a log: all of it, or its end under a line that says so. Null if it is missing. */
export function readLog(path: string): { text: string; whole: boolean } | null {
  const log = readTail(path, WHOLE_FILE_BYTES);
  if (!log) return null;
  // The editor takes a file with a NUL in it for binary.
  if (!log.cut && !log.text.includes('\0')) return { text: log.text, whole: true };
  const tail = plain(readTail(path, TAIL_BYTES)?.text ?? '');
  return {
    text: `The end of ${path}, which the editor cannot open whole.\n\n${tail}`,
    whole: false,
  };
}

function lastLine(text: string, isMeaningful: (line: string) => boolean): number {
  const lines = text.split(/\r\n?|\n/);
  const meaningful = lines.findLastIndex((line) => line.trim() !== '' && isMeaningful(plain(line)));
  return meaningful === -1
    ? Math.max(
        0,
        lines.findLastIndex((line) => line.trim() !== ''),
      )
    : meaningful;
}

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

/** The readable end of a record that is not a text file, opened at its last event. */
export function eventPage(
  name: string,
  origin: string,
  events: readonly LoggedEvent[],
  trouble: string | null,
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
    ...(trouble === null ? [] : [[''], [oneLine(trouble, 1000)]]),
  ];
  return {
    kind: 'page',
    title: `${oneLine(name, 40)}.log`,
    text: `${parts.flat().join('\n')}\n`,
    line: parts.slice(0, -1).flat().length,
  };
}
