/** The report for a terminal. Each list is cut short, so that any fleet fits on a few screens. */

import { groupsOf, type Entry, type Group, type Report } from '../core/model/report';
import { DEFAULT_QUIET_MINUTES } from '../core/model/settings';
import type { Tally } from '../core/model/spend';
import type { LeftoverProcess } from '../core/model/vocabulary';
import type { Fleet } from '../core/monitor/fleet';
import { shortId } from '../core/wording/events';
import {
  GROUP_TITLES,
  factIn,
  headlineOf,
  notesIn,
  placeOf,
  quoteIn,
  spendCells,
  spendHeadings,
  spendIn,
} from '../core/wording/report';
import { leftoverWarning } from '../core/wording/reviving';
import { ageOf, nameOf, type TimeContext } from '../core/wording/sentences';
import { costLabel, spendNotes, tokensLabel } from '../core/wording/spend';
import { formatNumber, formatTime, joinParts, oneLine } from '../core/wording/text';
import { noAgentsFound } from './table';
import { cutTo, paddingFor, widthOf } from './width';

const MOST_ALARMS = 20;
const MOST_ROWS = 8;
const QUOTE_LENGTH = 160;
const MOST_NOTES = 4;
const LEAST_NAME = 12;

/** `leftovers` are in the order of the report's entries. */
export function reportText(
  report: Report,
  leftovers: readonly LeftoverProcess[][],
  fleet: Fleet,
  columns = Infinity,
): string {
  const { since, now, problems, entries } = report;
  const time = { now, quietMinutes: DEFAULT_QUIET_MINUTES };
  if (fleet.sources().length === 0) return noAgentsFound(fleet.searched());
  const running = new Map(entries.map((entry, index) => [entry, leftovers[index] ?? []]));
  const linesOf = (entry: Entry): string[] => entryLines(entry, running.get(entry) ?? [], time);
  return [
    problems.map((problem) => `Missing: ${oneLine(problem, 2000)}`),
    [`${headlineOf(report)}. Since ${formatTime(since).slice(0, 16)}.`],
    ...groupsOf(report).map(({ group, entries }) => groupLines(group, entries, linesOf)),
    ...spendBlocks(report, columns),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function groupLines(group: Group, entries: Entry[], linesOf: (entry: Entry) => string[]): string[] {
  // Children come last, so that one large family does not fill the list.
  const shown = entries
    .toSorted((a, b) => Number(a.parent !== null) - Number(b.parent !== null))
    .slice(0, group === 'needs-you' || group === 'asked' ? MOST_ALARMS : MOST_ROWS);
  return [
    `${GROUP_TITLES[group]} (${formatNumber(entries.length)})`,
    ...shown.flatMap(linesOf),
    ...moreLine(entries.length - shown.length),
  ];
}

function entryLines(entry: Entry, leftovers: LeftoverProcess[], time: TimeContext): string[] {
  const { agent } = entry;
  const age = ageOf(agent, time);
  const facts = [
    factIn(entry, time),
    age && `${age} ago`,
    placeOf(entry, false),
    ...spendIn(entry),
  ];
  const quote = quoteIn(entry, QUOTE_LENGTH);
  const notes = [
    ...notesIn(entry, time).slice(0, MOST_NOTES),
    quote && `> ${quote}`,
    leftoverWarning(leftovers),
  ];
  return [
    `  ${oneLine(nameOf(agent), 40)}  [${oneLine(shortId(agent))}]  ${joinParts(facts)}`,
    ...notes.flatMap((note) => (note ? `      ${note}` : [])),
  ];
}

function spendBlocks({ totals, projects, models }: Report, columns: number): string[][] {
  const notes = spendNotes(totals, '--prices FILE');
  if (models.length === 0) return [notes];
  return [
    [`Spend: ${costLabel(totals)} · ${tokensLabel(totals)}`],
    tableLines('Project', projects, columns),
    tableLines('Model', models, columns),
    notes,
  ];
}

function tableLines(
  subject: string,
  items: readonly { name: string; spend: Tally }[],
  columns: number,
): string[] {
  const headings = spendHeadings(subject);
  const rows = [headings, ...items.slice(0, MOST_ROWS).map(spendCells)];
  const widths = headings.map((_, column) =>
    Math.max(...rows.map((row) => widthOf(row[column] ?? ''))),
  );
  const figures = widths.slice(1).reduce((sum, width) => sum + width + 2, 2);
  const first = Math.min(widths[0] ?? 0, Math.max(LEAST_NAME, columns - figures));
  const pad = (cell: string, column: number): string =>
    column === 0
      ? cutTo(cell, first) + paddingFor(cutTo(cell, first), first)
      : paddingFor(cell, widths[column] ?? 0) + cell;
  return [
    ...rows.map((cells) => `  ${cells.map(pad).join('  ')}`),
    ...moreLine(items.length - MOST_ROWS),
  ];
}

function moreLine(count: number): string[] {
  return count > 0 ? [`  And ${formatNumber(count)} more, which --json lists.`] : [];
}
