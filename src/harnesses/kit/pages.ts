/** Reads a log's rows again, whole or a page at a time. */

import type { JsonObject } from '../../system/json';
import { endsOf } from './ends';
import { ENTRIES_PER_PAGE, pageBefore } from './entries';
import type { Fold, Format, LogFile } from './format';
import { LineReader, parseRow } from './lines';
import type { PageStart } from './log-reader';
import type { Session } from './session';

/** A page that is read backwards ends after the line that crosses this. */
const PAGE_BYTES = 8 * 1024 * 1024;

export interface PagedRow {
  row: JsonObject;
  /** Grows through the log, and stays the same as the log is added to. */
  position: number;
}

export interface RowPage {
  rows: Iterable<PagedRow>;
  /** What to ask for to get the page before; null at the beginning. */
  older: number | null;
}

/** Returns the page before `before`, which is another page's `older`, or else the newest page. */
export function readPage<F extends Fold>(session: Session<F>, before = Infinity): RowPage {
  const { file, format, pageStarts } = session;
  if (!file) return { rows: [], older: null };
  if (format.tailFirst) return pageFromEnd(file, format, before);
  const lines = pageStarts.map(({ line }) => line);
  const { to, older } = pageBefore(lines, before);
  return { rows: rowsOf(file, format, pageStarts[older ?? 0], to), older };
}

/** Yields the rows from `start` up to the line numbered `end`, or as far as the log can be read. */
export function* rowsOf<F extends Fold>(
  file: LogFile,
  { badLines }: Format<F>,
  start: PageStart = { offset: 0, skip: 0, line: 0 },
  end = Infinity,
): Generator<PagedRow> {
  let next = start.line - start.skip;
  try {
    for (const lines of new LineReader(file, start.offset).batches()) {
      for (const line of lines) {
        const position = next++;
        if (position >= end) return;
        if (position < start.line) continue;
        const row = parseRow(line);
        if (typeof row !== 'string') yield { row, position };
        else if (badLines !== 'skip') return;
      }
    }
  } catch {
    // The session's verdict names the problem, and the rows before it are still worth showing.
  }
}

/** Reads a page backwards. `before` and the positions are byte offsets. */
function pageFromEnd<F extends Fold>(file: LogFile, format: Format<F>, before: number): RowPage {
  const rows: PagedRow[] = [];
  let [messages, bytes] = [0, 0];
  try {
    for (const { text, start, end } of endsOf(file, before).newestFirst()) {
      const row = parseRow(text);
      if (typeof row !== 'string') {
        rows.push({ row, position: start });
        if (format.isMessage(row)) messages++;
      }
      bytes += end - start;
      if (messages >= ENTRIES_PER_PAGE || bytes > PAGE_BYTES)
        return { rows: rows.reverse(), older: start === 0 ? null : start };
    }
  } catch {
    // The rows after a line that cannot be read are still worth showing.
  }
  return { rows: rows.reverse(), older: null };
}
