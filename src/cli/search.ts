import { MATCH_LIMIT, search, type Match } from '../core/history/search';
import { cleanText } from '../core/model/search';
import type { Fleet } from '../core/monitor/fleet';
import { serialise } from '../core/wording/json';
import { limitReached, noMatchIn, searchProgress } from '../core/wording/search';
import { formatTime, joinParts, oneLine } from '../core/wording/text';
import { errorMessage } from '../system/errors';
import { defineCommand } from './command';
import { parseDuration } from './duration';
import { SOURCE_HELP, SOURCE_OPTIONS, withFleet } from './sources';
import { EXIT, UsageError, type Terminal } from './terminal';
import { fitLines } from './width';

/** A search shows its progress once it has taken this long. */
const SLOW_MS = 500;

export const searchCommand = defineCommand({
  summary: 'Find text in what agents said, ran and got back.',
  help: `Usage: foundling search <text> [options]

The text is literal, and case is ignored. Put -- before one that starts with a dash.
The newest ${MATCH_LIMIT} matches are listed, newest first.

Options:
  --json            Print the matches as JSON.
  --since DURATION  Search only entries this recent, such as 90m, 12h or 2d.

${SOURCE_HELP}

Exit codes:
  0  something matches
  1  nothing does, or something cannot be searched
  2  usage error, or a named source cannot be read`,
  options: { ...SOURCE_OPTIONS, json: { type: 'boolean' }, since: { type: 'string' } },
  allowPositionals: true,
  run: (values, terminal, words) => {
    const text = textOf(words);
    const age = values.since === undefined ? Infinity : parseDuration('--since', values.since);
    const since = terminal.machine.clock.now() - age;
    return withFleet(values, terminal, (fleet) =>
      printMatches(fleet, { text, since, json: values.json === true }, terminal),
    );
  },
});

function textOf(words: readonly string[]): string {
  try {
    return cleanText(words.join(' '));
  } catch (error) {
    throw new UsageError(errorMessage(error));
  }
}

async function printMatches(
  fleet: Fleet,
  { text, since, json }: { text: string; since: number; json: boolean },
  terminal: Terminal,
): Promise<number> {
  const slowAt = performance.now() + SLOW_MS;
  const matches: Match[] = [];
  const unsearched: string[] = [];
  let [code, total, limited]: [number, number, boolean] = [EXIT.ok, 0, false];
  for await (const step of search(fleet, { text, since, limit: MATCH_LIMIT })) {
    if (terminal.closed?.aborted) break;
    ({ total, limited } = step);
    for (const { isNamedSource, reason } of step.unsearched) {
      unsearched.push(reason);
      terminal.warn(oneLine(`foundling: Not searched: ${reason}`, 2000));
      code = Math.max(code, isNamedSource ? EXIT.error : EXIT.attention);
    }
    if (!json) printLines(step.matches, matches.at(-1), terminal);
    matches.push(...step.matches);
    if (performance.now() > slowAt) terminal.progress?.(searchProgress(step));
  }
  terminal.progress?.(null);
  if (json) terminal.print(matchesJson(matches, limited, unsearched));
  else if (matches.length === 0) terminal.warn(noMatchIn(total));
  if (limited) terminal.warn(limitReached(MATCH_LIMIT));
  return Math.max(code, matches.length > 0 ? EXIT.ok : EXIT.attention);
}

/** Prints a line for each match, under a line for its agent wherever that changes. */
function printLines(
  matches: readonly Match[],
  before: Match | undefined,
  terminal: Terminal,
): void {
  const lines = matches.flatMap(({ harness, source, id, name, at, time, from, excerpt }, index) => {
    const previous = matches[index - 1] ?? before;
    const line = `  ${formatTime(time ?? at)}  ${oneLine(from, 30)}: ${excerpt}`;
    if (previous?.id === id && previous.source === source) return [line];
    return [...(previous ? [''] : []), joinParts([name, harness, name !== id && id]), line];
  });
  if (lines.length > 0) terminal.print(fitLines(lines.join('\n'), terminal.columns));
}

function matchesJson(matches: readonly Match[], limited: boolean, unsearched: string[]): string {
  const sorted = matches.toSorted((a, b) => b.at - a.at);
  const fields = sorted.map(({ harness, source, id, name, entry, excerpt, time, from }) => {
    const when = time === null ? null : new Date(time).toJSON();
    return { harness, source, id, name, entry, excerpt, time: when, from };
  });
  return serialise({ matches: fields, limited, unsearched }, 2);
}
