import { alarmsIn, familiesOf, isActive, membersOf, type Family } from '../core/model/family';
import { openQuestionOf } from '../core/model/standing';
import type { Agent, LeftoverProcess, SourceStatus } from '../core/model/vocabulary';
import { contextLabel } from '../core/wording/context';
import { shortId } from '../core/wording/events';
import {
  NOBODY_NEEDS_YOU,
  WAITS_FOR_CHILD,
  ageOf,
  badgeOf,
  bannerOf,
  childrenNeedYou,
  countdownOf,
  familyFactOf,
  nameOf,
  needYou,
  quietNote,
  remedyOf,
  verdictOf,
  type TimeContext,
} from '../core/wording/sentences';
import { describeHost, problemLabel } from '../core/wording/sources';
import { countOf, joinParts, nonBlankLines, oneLine } from '../core/wording/text';
import { NO_LOCKS } from '../system/locks';
import { layOut } from './columns';
import { leftoverNote } from './leftover-note';
import { fitLines } from './width';

const HEADINGS = ['', 'AGENT', 'STATUS', 'AGE', 'CONTEXT', 'ID'];
const BANNER_INDENT = ' '.repeat(8);

interface TableContext extends TimeContext {
  /** By agent's key. */
  leftovers: ReadonlyMap<string, readonly LeftoverProcess[]>;
  /** How far back sessions are listed, in a harness whose alarms lapse. */
  historyMs: number;
  /** Leaves out the agents that need no attention, and sources with nothing to tell. */
  onlyAlarms: boolean;
  /** The terminal's width, which is infinite for a file or a pipe. */
  columns: number;
}

export function statusTable(
  sources: readonly SourceStatus[],
  agents: readonly Agent[],
  searched: readonly string[],
  time: TableContext,
): string {
  if (sources.length === 0) return noAgentsFound(searched);
  const troubled = new Set(agents.flatMap(({ attention, source }) => (attention ? source : [])));
  const listed = sources.filter(
    ({ location, problem, gap }) =>
      !time.onlyAlarms || troubled.has(location) || (problem ?? gap) !== null,
  );
  if (listed.length === 0) return NOBODY_NEEDS_YOU;
  return listed
    .map((source) =>
      sourceTable(
        source,
        agents.filter(
          (agent) => agent.source === source.location && (agent.attention || !agent.hidden),
        ),
        time,
      ),
    )
    .join('\n\n');
}

export function noAgentsFound(searched: readonly string[]): string {
  const places = searched.map((place) => `  ${oneLine(place, 1000)}`);
  return ['No agents found. Looked in:', ...places].join('\n');
}

function sourceTable(source: SourceStatus, agents: readonly Agent[], time: TableContext): string {
  const alarms = agents.filter(({ attention }) => attention).length;
  const size = problemLabel(source) ?? countOf(agents.length, 'agent');
  const heading = `${oneLine(source.location, 1000)}  ${joinParts([source.harness, size, alarms > 0 && needYou(alarms)])}`;
  const notes = [
    source.gap ?? [],
    source.note ?? [],
    source.host ? describeHost(source.host) : [],
    source.banners.map(({ project, title, detail }) => `${project}: ${title}. ${detail}`),
  ].flat();
  const families = familiesOf(agents.filter(({ attention }) => attention || !time.onlyAlarms));
  const listed = families.filter((family) => !isHistory(family, time));
  const lines = listed.length === 0 ? [] : agentLines(listed, time);
  const older = families.length - listed.length;
  if (older > 0) lines.push(`  Not listed: ${countOf(older, 'older session')}. See --since.`);
  const text = [heading, ...notes.map((note) => `  ${oneLine(note, 1000)}`), ...lines].join('\n');
  return fitLines(text, time.columns);
}

function isHistory(family: Family, { now, historyMs }: TableContext): boolean {
  if (!family.agent.lapses || isActive(family) || alarmsIn(family) > 0) return false;
  return now - family.changedAt > historyMs;
}

function agentLines(families: readonly Family[], time: TableContext): string[] {
  const members = [...membersOf(families)];
  const rows = [HEADINGS, ...members.map(({ family, depth }) => cellsOf(family, depth, time))];
  const shortIds = (): string[] => members.map(({ family }) => oneLine(shortId(family.agent)));
  return layOut(rows, shortIds, time.columns).flatMap((line, index) => {
    const member = members[index - 1];
    const notes = member ? linesUnder(member.family.agent, time) : [];
    return [line, ...notes.map((note) => BANNER_INDENT + '  '.repeat(member?.depth ?? 0) + note)];
  });
}

function cellsOf(family: Family, depth: number, time: TableContext): string[] {
  const { agent, alarmsBelow } = family;
  const fact = familyFactOf(family);
  return [
    badgeOf(agent).padStart(2),
    '  '.repeat(depth) + oneLine(nameOf(agent), 40),
    joinParts([
      // That a child needs the person says more than that the agent waits for it.
      (alarmsBelow === 0 || fact !== WAITS_FOR_CHILD) && fact,
      countdownOf(agent, time),
      quietNote(agent, time),
      agent.dismissed && 'dismissed',
      alarmsBelow > 0 && childrenNeedYou(alarmsBelow),
    ]),
    ageOf(agent, time) ?? '',
    contextLabel(agent.context) ?? '',
    oneLine(agent.id, 1000),
  ];
}

function linesUnder(agent: Agent, time: TableContext): string[] {
  const { words, context, driver, debt } = agent;
  const banner = bannerOf(agent);
  const remedy = remedyOf(agent);
  const notes = [context.warning ?? ''];
  const question = openQuestionOf(agent);
  if (question !== null) notes.push(`It asks: ${question}`);
  if (driver.kind === 'unknown' && driver.why !== NO_LOCKS && debt)
    notes.push(verdictOf(agent, time));
  if (agent.wait && agent.page !== null) notes.push(agent.page);
  if (banner) {
    notes.push(`${banner.title}. ${remedy ?? ''}`);
    if (agent.orphan === 'inbox') notes.push(verdictOf(agent, time));
    else if (!words && banner.detail !== remedy) notes.push(banner.detail);
    if (words)
      notes.push(
        ...nonBlankLines(words.text).map((line) => `> ${line}`),
        `  in ${oneLine(words.file, 1000)}`,
      );
  }
  notes.push(leftoverNote(time.leftovers.get(agent.key) ?? []) ?? '');
  return notes.filter((note) => note !== '');
}
