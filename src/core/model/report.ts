/** What happened in a period, and what it cost. `docs/read-the-report.md` describes it for users. */

import type { PastAttempt, Revival } from './revival';
import type { AgentSpend, Tally } from './spend';
import type { Standing } from './standing';
import type { Agent } from './vocabulary';

export const DEFAULT_REPORT_HOURS = 12;

/** In the order in which a report gives them. Each agent is in the first that fits it. */
export const GROUPS = [
  'needs-you',
  'asked',
  'reviving',
  'uncertain',
  'revived',
  'working',
  'finished',
  'stopped',
] as const;
export type Group = (typeof GROUPS)[number];

/** In epoch milliseconds. */
export interface Span {
  from: number;
  to: number;
}

/** What a report needs besides the agents' verdicts. It is plain data, so that it can cross threads. */
export interface Reading {
  since: number;
  readAt: number;
  /** By agent's key. `work` is when it called its model. */
  spends: Map<string, { spend: AgentSpend; work: Span[] }>;
  /** The calls that belong to no agent, such as warm-ups. */
  strays: AgentSpend[];
  /** The archived agents that called a model. The tree leaves them out, but they were paid for. */
  hidden: Agent[];
  attempts: PastAttempt[];
  /** Sentences on what could not be read. */
  problems: string[];
}

export interface Entry {
  agent: Agent;
  parent: Entry | null;
  outcome: Standing;
  group: Group;
  /** The name of its project, or of its source where that has none. */
  project: string;
  spend: Tally;
  /** With the calls of its descendants. */
  familySpend: Tally;
  /** How many of its descendants the report lists. */
  descendants: number;
  work: Span[];
  revivals: Revival[];
}

export interface Report {
  since: number;
  now: number;
  /** Sentences on what could not be read, and so is missing. */
  problems: string[];
  /** The family with the newest change comes first, and each agent before its descendants. */
  entries: Entry[];
  totals: Tally;
  /** The dearest first. `path` is null for the calls that belong to no agent. */
  projects: { path: string | null; name: string; spend: Tally }[];
  models: { name: string; spend: Tally }[];
}

/** Returns the groups that have any entries, in order. */
export function groupsOf({ entries }: Report): { group: Group; entries: Entry[] }[] {
  return GROUPS.map((group) => ({
    group,
    entries: entries.filter((entry) => entry.group === group),
  })).filter(({ entries }) => entries.length > 0);
}
