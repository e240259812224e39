/** Puts the agents' verdicts and a reading together as a report. It reads nothing, and so is quick. */

import { basename } from 'node:path';
import { isHandled } from '../model/decision';
import { familiesOf, membersOf, type Family } from '../model/family';
import type { Entry, Group, Reading, Report } from '../model/report';
import { revivalsOf, type Revival } from '../model/revival';
import { addSpends, addTallies, dearestFirst, tokensIn, type Tally } from '../model/spend';
import { standingOf, type Standing } from '../model/standing';
import { agentKey, isDriven, type Agent, type SourceStatus } from '../model/vocabulary';
import { NO_AGENT, NO_FOLDER, SPEND_GAP, missingSource } from '../wording/report';

export function composeReport(
  verdicts: Iterable<Agent>,
  sources: readonly SourceStatus[],
  reading: Reading,
  now: number,
): Report {
  const agents = new Map([...reading.hidden, ...verdicts].map((agent) => [agent.key, agent]));
  const revivals = groupBy(revivalsOf(reading.attempts, agents, reading.since), ({ key }) => key);
  const listed = listedAgents(agents, reading, revivals);
  const families = [...groupBy(listed, ({ source }) => source).values()]
    .flatMap((inSource) => familiesOf(inSource))
    .sort((a, b) => b.changedAt - a.changedAt);
  const labels = new Map(sources.map(({ location, label }) => [location, label]));
  const names = projectNames(listed, labels);
  const entries = entriesOf(families, reading, revivals, names);

  const spends = [...reading.spends].map(([key, { spend }]) => ({ spend, agent: agents.get(key) }));
  const counted = [...spends, ...reading.strays.map((spend) => ({ spend, agent: undefined }))];
  const { total, byModel } = addSpends(counted.map(({ spend }) => spend));
  const projects = [...groupBy(counted, ({ agent }) => (agent ? projectOf(agent) : null))].map(
    ([path, members]) => ({
      path,
      name: path === null ? NO_AGENT : (names.get(path) ?? path),
      spend: addTallies(members.map(({ spend }) => spend.total)),
    }),
  );
  return {
    since: reading.since,
    now,
    problems: [
      ...new Set([...sources.flatMap((one) => missingSource(one) ?? []), ...reading.problems]),
      ...(total.problems.length > 0 ? [SPEND_GAP] : []),
    ],
    entries,
    totals: total,
    projects: ranked(projects),
    models: ranked(Object.entries(byModel).map(([name, spend]) => ({ name, spend }))),
  };
}

/** Those that need the person, are at work or did anything in the period, with their ancestors. */
function listedAgents(
  agents: ReadonlyMap<string, Agent>,
  { since, spends }: Reading,
  revivals: ReadonlyMap<string, unknown>,
): Agent[] {
  const listed = new Set(
    [...agents.values()].filter((agent) => {
      if (agent.attention || isDriven(agent) || revivals.has(agent.key)) return true;
      if (spends.get(agent.key)?.work.length) return true;
      return !agent.hidden && Math.max(agent.changedAt, agent.lostDriverAt) >= since;
    }),
  );
  for (const { source, parent } of listed) {
    const above = parent === null ? undefined : agents.get(agentKey(source, parent));
    if (above) listed.add(above);
  }
  return [...listed];
}

function entriesOf(
  families: readonly Family[],
  { spends }: Reading,
  revivals: ReadonlyMap<string, Revival[]>,
  projectNames: ReadonlyMap<string, string>,
): Entry[] {
  const entries: Entry[] = [];
  const ancestors: Entry[] = [];
  const nothing = addSpends([]);
  for (const { family, depth } of membersOf(families)) {
    const { agent } = family;
    const { spend = nothing, work = [] } = spends.get(agent.key) ?? {};
    const outcome = standingOf(family);
    const own = revivals.get(agent.key) ?? [];
    const entry: Entry = {
      agent,
      parent: ancestors[depth - 1] ?? null,
      outcome,
      group: groupOf(agent, outcome, own),
      project: projectNames.get(projectOf(agent)) ?? '',
      spend: spend.total,
      familySpend: spend.total,
      descendants: 0,
      work,
      revivals: own,
    };
    ancestors[depth] = entry;
    entries.push(entry);
  }
  for (const { parent, familySpend, descendants } of entries.toReversed()) {
    if (!parent) continue;
    parent.familySpend = addTallies([parent.familySpend, familySpend]);
    parent.descendants += descendants + 1;
  }
  return entries;
}

function groupOf({ decision }: Agent, outcome: Standing, revivals: readonly Revival[]): Group {
  if (outcome === 'needs-you') return isHandled(decision) ? 'reviving' : outcome;
  if (outcome === 'asked' || outcome === 'uncertain') return outcome;
  if (revivals.some(({ revivedAt }) => revivedAt !== null)) return 'revived';
  return outcome === 'finished' || outcome === 'stopped' ? outcome : 'working';
}

/** A source that has no projects counts as one. */
function projectOf({ project, source }: Agent): string {
  return project ?? source;
}

/** Each project's folder name, or its whole path where another has the same name. */
function projectNames(
  agents: readonly Agent[],
  sourceLabels: ReadonlyMap<string, string>,
): Map<string, string> {
  const nameOf = (path: string): string => sourceLabels.get(path) ?? (basename(path) || NO_FOLDER);
  return new Map(
    [...groupBy(new Set(agents.map(projectOf)), nameOf)].flatMap(([name, paths]) =>
      paths.map((path): [string, string] => [path, paths.length > 1 ? path : name]),
    ),
  );
}

function ranked<Item extends { spend: Tally }>(items: Item[]): Item[] {
  return items
    .filter(({ spend }) => tokensIn(spend) > 0 || spend.cost)
    .sort(({ spend: a }, { spend: b }) => dearestFirst(a, b));
}

/** `Map.groupBy`, which Node 20 lacks. */
function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
