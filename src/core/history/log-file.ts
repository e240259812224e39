import { basename } from 'node:path';
import { ifReadable } from '../../system/files';
import { readTail } from '../../system/read';
import type { LogView } from '../model/inspection';
import { plain } from '../wording/text';

/** The largest log that opens whole. A remote editor asks before it opens 10 MB. */
const WHOLE_FILE_BYTES = 5 * 1024 * 1024;
const TAIL_BYTES = 256 * 1024;

/**
 * A log opened at its last meaningful line; only its tail if it is large. Null if it cannot be
 * read.
 */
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
  // The editor refuses a file that holds a NUL as binary.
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
