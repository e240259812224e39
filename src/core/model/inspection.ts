/** What the inspector shows of an agent, beyond its verdict. */

export type Block =
  | { kind: 'text' | 'thinking'; text: string }
  | { kind: 'call'; id: string; tool: string; gist: string; text: string }
  | { kind: 'result'; id: string; failed: boolean; text: string };

export interface Entry {
  /** Orders the entries of one transcript, and serves as the entry's id. */
  position: number;
  kind: 'mail' | 'model' | 'result' | 'context' | 'gap';
  from: string;
  time: number | null;
  blocks: Block[];
}

export interface TranscriptPage {
  entries: Entry[];
  /** What to ask for to get the page before; null at the beginning. */
  older: number | null;
}

/** A page from anywhere in a transcript. */
export interface InnerPage extends TranscriptPage {
  /** The position to ask for to get the page after; null at the end. */
  newer: number | null;
}

/** The newest page, and what is not in the transcript yet. */
export interface Inspection extends TranscriptPage {
  queued: Entry[];
  streaming: string | null;
  /** The facts that the verdict rests on. */
  evidence: [label: string, value: string][];
}

/** One model call. */
export interface UsagePoint {
  tokens: number | null;
  window: number | null;
  model: string | null;
  /** What happened just before this call. */
  marks: ('compaction' | 'restart')[];
}

/** What opens when the person asks for an agent's log. `line` counts from 0. */
export type LogView =
  | { kind: 'file'; path: string; line: number }
  | { kind: 'page'; title: string; text: string; line: number };
