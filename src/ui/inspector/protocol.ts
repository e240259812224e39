/** The messages between the extension and the inspector's page. */

import type { ChartPoint } from '../../core/history/usage';
import type { InnerPage, Inspection, TranscriptPage } from '../../core/model/inspection';
import type { Hit } from '../../core/model/search';

/** The agent that the inspector shows. */
export interface Subject {
  key: string;
  source: string;
  id: string;
}

export interface Heading {
  name: string;
  badge: string;
  summary: string;
  tone: 'alarm' | 'waiting' | 'driven' | 'plain';
  /** A paragraph each. */
  verdict: string[];
  remedy: string | null;
  quote: { text: string; file: string } | null;
  context: string[];
  notes: string[];
  /** The ids of calls that have no result, and what to say of them. */
  unanswered: { ids: string[]; label: string };
  /** Whether a reply that is not in the transcript yet is still arriving. */
  streaming: boolean;
  buttons: Button[];
}

export interface Button {
  title: string;
  /** The command that it runs, without the `foundling.` prefix. */
  command: string;
  /** For `runAction`, the id of one of the agent's actions. */
  action?: string;
  primary?: boolean;
}

export interface Chart {
  points: ChartPoint[];
  /** The context window, for points that recorded none. */
  window: number | null;
  compactAt: number | null;
  totals: [label: string, value: string][];
}

export type Place = Pick<Hit, 'entry' | 'call' | 'excerpt'>;

/** A match of a search across the fleet, for the inspector to open at. */
export interface Sought {
  text: string;
  hit: Place;
}

/** The entries of the whole transcript that hold what was typed in Find, oldest first. */
export interface Found {
  typed: string;
  hits: Place[];
  /** There are older ones too. */
  limited: boolean;
  problem: string | null;
}

export interface SpendTables {
  /** Each is a row of headings, which may be empty, and then rows that begin with a label. */
  tables: string[][][];
  notes: string[];
}

/** Each message has its agent's key, since an answer can arrive after the person has moved on. */
export type ToPage = { key: string } & (
  | { type: 'subject'; subject: Subject; draft: string; sending: boolean }
  | { type: 'heading'; heading: Heading }
  | { type: 'newest'; inspection: Inspection }
  | { type: 'older'; before: number; page: TranscriptPage }
  | { type: 'newer'; from: number; page: InnerPage }
  /** The page that holds `position`, and the one before it, to show in place of what is loaded. */
  | { type: 'around'; position: number; page: InnerPage; before: TranscriptPage | null }
  | { type: 'seek'; sought: Sought }
  | { type: 'found'; found: Found }
  | { type: 'chart'; chart: Chart }
  | { type: 'spend'; spend: SpendTables }
  | { type: 'problem'; sentence: string }
  /** The agent is no longer there to act on. */
  | { type: 'gone'; sentence: string }
  /** What to know before sending the composer's text, such as under whose name it goes. */
  | { type: 'sender'; note: string | null }
  | { type: 'outcome'; sentence: string }
  /** The harness accepted this text, so the box is emptied if it still holds it. */
  | { type: 'taken'; text: string }
  | { type: 'unlock' }
);

export type FromPage = { key: string } & (
  | { type: 'ready' }
  | { type: 'older'; before: number }
  | { type: 'newer' | 'around'; position: number }
  | { type: 'find'; typed: string }
  | { type: 'draft' | 'send'; text: string }
  | { type: 'button'; command: string; action?: string }
);
