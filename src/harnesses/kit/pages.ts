/** Reads a log's rows again, whole or a page at a time. */

import type { Entry, InnerPage } from '../../core/model/inspection';
import type { JsonObject } from '../../system/json';
import { endsOf } from './ends';
import { ENTRIES_PER_PAGE, pageBefore } from './entries';
import type { Fold, Format, LogFile } from './format';
import { LineReader, decodedPieces, linesFromStart, linesIn, parseRow, type Line } from './lines';
import type { PageStart } from './log-reader';
import type { Session } from './session';

/** A page of a log that is read tail first ends after the line that crosses this. */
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

/** Returns the page that holds the first entry at or after `position`. */
export function readPageFrom<F extends Fold>(
  { file, format, pageStarts }: Session<F>,
  position: number,
  entriesOf: (rows: Iterable<PagedRow>) => Entry[],
): InnerPage {
  if (!file) return { entries: [], older: null, newer: null };
  if (format.tailFirst) {
    const { rows, newer } = pageFromOffset(file, format, position);
    return { entries: entriesOf(rows), older: position === 0 ? null : position, newer };
  }
  // An entry's position is the harness's own, and need not be its line, so the pages are bisected.
  const entriesOn = (page: number): Entry[] =>
    entriesOf(rowsOf(file, format, pageStarts[page], pageStarts[page + 1]?.line));
  const endOf = (entries: readonly Entry[]): number => entries.at(-1)?.position ?? position;
  let page = 0;
  for (let last = pageStarts.length - 1; page < last;) {
    const middle = (page + last) >> 1;
    if (endOf(entriesOn(middle)) < position) page = middle + 1;
    else last = middle;
  }
  const entries = entriesOn(page);
  const newer = page < pageStarts.length - 1 ? endOf(entries) + 1 : null;
  return { entries, older: page === 0 ? null : page, newer };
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

/** Reads a page forwards, from the line at `offset`. */
function pageFromOffset<F extends Fold>(
  { path, compressed }: LogFile,
  format: Format<F>,
  offset: number,
): { rows: PagedRow[]; newer: number | null } {
  const rows: PagedRow[] = [];
  let messages = 0;
  for (const line of compressed ? decodedLines(path, offset) : linesFromStart(path, offset)) {
    if (messages >= ENTRIES_PER_PAGE || line.start - offset > PAGE_BYTES)
      return { rows, newer: line.start };
    const row = parseRow(line.text);
    if (typeof row === 'string') continue;
    rows.push({ row, position: line.start });
    if (format.isMessage(row)) messages++;
  }
  return { rows, newer: null };
}

function* decodedLines(path: string, offset: number): Generator<Line> {
  for (const piece of decodedPieces(path))
    for (const line of linesIn(piece)) if (line.start >= offset) yield line;
}
