/** What passes between the report's panel and its page. The page formats only times of day. */

export type Tone = 'alarm' | 'waiting' | 'driven' | 'revived' | 'plain';

/** A stretch of an agent's timeline, in epoch milliseconds. */
export interface Stretch {
  kind: 'work' | 'down' | 'wait';
  from: number;
  to: number;
}

export interface Row {
  key: string;
  name: string;
  /** How many of its ancestors are right above it, in the same section. */
  depth: number;
  /** Its harness and project, and its parent if that is in another section. */
  place: string;
  /** Null where its section's title says as much. */
  fact: string | null;
  tone: Tone;
  /** When its record last changed, or 0. */
  at: number;
  /** What is wrong or what it is doing, and its revivals. */
  notes: string[];
  /** Its last words. */
  quote: string | null;
  stretches: Stretch[];
  revivedAt: number[];
  /** The first is its own cost. */
  spend: string[];
  /** Its tokens by kind. */
  spendDetail: string;
  /** The title of the one thing to do about it. */
  action: string | null;
}

export interface Section {
  id: string;
  title: string;
  tone: Tone;
  rows: Row[];
}

/** The first cell of each row names it. */
export interface Table {
  headings: string[];
  rows: { cells: string[]; share: number }[];
}

export interface View {
  since: number;
  now: number;
  /** When the spend and the journal were read. */
  readAt: number;
  problems: string[];
  headline: string;
  sections: Section[];
  /** Null if no model was called. */
  spend: { cost: string; tokens: string; kinds: string; notes: string[]; tables: Table[] } | null;
}

export type ToPage =
  | { type: 'period'; hours: number; choices: [hours: number, label: string][] }
  /** `share` is null until the agents have been counted. */
  | { type: 'progress'; text: string; share: number | null }
  | { type: 'view'; view: View }
  | { type: 'failure'; sentence: string };

export type FromPage =
  | { type: 'ready' }
  | { type: 'read'; hours: number }
  | { type: 'inspect'; key: string }
  /** `action` is the title that the person saw. */
  | { type: 'act'; key: string; action: string };
