/** Lays out the rows of the status table within a terminal's width. */

import { cutTo, paddingFor, widthOf, wrap } from './width';

const [NAME, STATUS, ID] = [1, 2, 5];
const GAP = '  ';
/** With less room than this for names and statuses together, the ids are left out. */
const LEAST_ROOM = 32;
const LEAST_COLUMN = 8;

/**
 * Returns the text of each row, the headings first. A table that is too wide gets short ids, and
 * then has its names cut and its statuses wrapped.
 */
export function layOut(
  whole: readonly string[][],
  shortIds: () => string[],
  columns: number,
): string[] {
  let rows = whole;
  let widths = widthsOf(rows);
  if (totalOf(widths) > columns) {
    const ids = shortIds();
    rows = rows.map((cells, index) => cells.with(ID, ids[index - 1] ?? cells[ID] ?? ''));
    widths = widthsOf(rows);
  }
  if (totalOf(widths) <= columns) return rows.map((cells) => lineOf(cells, widths));

  const [name = 0, status = 0] = [widths[NAME], widths[STATUS]];
  const roomNow = (): number => columns - (totalOf(widths) - name - status);
  if (roomNow() < LEAST_ROOM) widths = widths.slice(0, ID);
  const room = roomNow();
  const forName = Math.min(name, Math.max(LEAST_COLUMN, room - status, Math.floor(room * 0.45)));
  const forStatus = Math.min(status, Math.max(LEAST_COLUMN, room - forName));
  widths = widths.with(NAME, forName).with(STATUS, forStatus);
  return rows.map((cells) => {
    const [first = '', ...more] = wrap(cells[STATUS] ?? '', forStatus).map((part) =>
      cutTo(part, forStatus),
    );
    const top = cells.with(NAME, cutTo(cells[NAME] ?? '', forName)).with(STATUS, first);
    return [top, ...more.map((part) => ['', '', part])]
      .map((line) => lineOf(line, widths))
      .join('\n');
  });
}

function widthsOf(rows: readonly string[][]): number[] {
  return (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? '')), 0),
  );
}

function totalOf(widths: readonly number[]): number {
  return widths.reduce((sum, width) => sum + GAP.length + width, 0);
}

function lineOf(cells: readonly string[], widths: readonly number[]): string {
  let line = '';
  for (const [column, width] of widths.entries()) {
    const cell = cells[column] ?? '';
    line += GAP + cell + paddingFor(cell, width);
  }
  return line.trimEnd();
}
