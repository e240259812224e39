import { basename } from 'node:path';
import type { Quote } from '../../core/model/vocabulary';
import { nonBlankLines, oneLine } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';

const QUOTE_LINES = 3;
const QUOTE_LINE_LENGTH = 2000;
/** What Claude Code and litany put before every error. It would take half of what a row shows. */
const ERROR_LABEL = /^(API Error|(litany|lernie) advance): (?=\S)/;

/** Quotes the end of a log, with its last line as the gist. Returns null if it is empty. */
export function quoteEnd(lines: readonly string[], file: string): Quote | null {
  return quote(lines.slice(-QUOTE_LINES), -1, file);
}

/** Quotes the start of an error message, with its first line as the gist. */
export function quoteStart(message: string, file: string): Quote | null {
  return quote(nonBlankLines(message).slice(0, QUOTE_LINES), 0, file);
}

function quote(lines: readonly string[], gist: number, file: string): Quote | null {
  if (lines.length === 0) return null;
  // The copy frees the long string that a slice would keep alive.
  const text = structuredClone(lines.map((line) => line.slice(0, QUOTE_LINE_LENGTH)).join('\n'));
  return { text, gist: oneLine((lines.at(gist) ?? '').replace(ERROR_LABEL, '')), file };
}

/** Says that a file cannot be read, and why. */
export function unreadable(file: string, error: unknown): Quote {
  const text = `${basename(file)} cannot be read: ${errorMessage(error)}`;
  return { text, gist: oneLine(text), file };
}

/** Returns the last lines of a failed program's output, as one line. */
export function lastWords(output: string): string {
  return nonBlankLines(output).slice(-QUOTE_LINES).join(' ');
}
