/** What the inspector shows of an agent, beyond its verdict. */

import { familiesOf, membersOf } from './family';
import type { AgentRef, Fleet } from './fleet';
import { oneLine, plain, summariseInput } from './text';

export const ENTRIES_PER_PAGE = 50;
const BLOCK_LENGTH = 50_000;

export type Block =
  | { kind: 'text' | 'thinking'; text: string }
  | { kind: 'call'; id: string; tool: string; gist: string; text: string }
  | { kind: 'result'; id: string; failed: boolean; text: string };

export interface Entry {
  /** Orders the entries of one transcript, and names each. */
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

/** The newest page, and what is not in the transcript yet. */
export interface Inspection extends TranscriptPage {
  queued: Entry[];
  streaming: string | null;
  /** What the verdict rests on. */
  evidence: [label: string, value: string][];
}

/** One model call. */
export interface UsagePoint {
  tokens: number | null;
  window: number | null;
  model: string | null;
  /** Prompt and output tokens, over all its attempts. */
  spent: number;
  /** What happened just before it. */
  marks: ('compaction' | 'restart')[];
}

export interface UsageHistory {
  points: UsagePoint[];
  spent: number;
  descendants: number;
  spentByDescendants: number;
}

export function blockText(text: string): string {
  const rest = text.length - BLOCK_LENGTH;
  return plain(rest > 0 ? `${text.slice(0, BLOCK_LENGTH)}\n… ${rest} more characters` : text);
}

export function textBlocks(text: string): Block[] {
  return text.trim() === '' ? [] : [{ kind: 'text', text: blockText(text) }];
}

export function callBlock(id: string, tool: string, input: unknown): Block {
  const text = typeof input === 'string' ? input : JSON.stringify(input ?? {}, null, 2);
  return {
    kind: 'call',
    id,
    tool: oneLine(tool),
    gist: summariseInput(input),
    text: blockText(text),
  };
}

export function gapEntry(position: number, label: string, summary = ''): Entry {
  return { position, kind: 'gap', from: label, time: null, blocks: textBlocks(summary) };
}

export async function usageHistory(fleet: Fleet, { source, id }: AgentRef): Promise<UsageHistory> {
  const spentIn = (points: readonly UsagePoint[]): number =>
    points.reduce((sum, { spent }) => sum + spent, 0);
  const families = familiesOf(fleet.agents().filter((agent) => agent.source === source));
  const own = [...membersOf(families)].find(({ family }) => family.agent.id === id);
  const below = [...membersOf(own?.family.children ?? [])];
  let spentByDescendants = 0;
  for (const { family } of below)
    spentByDescendants += spentIn(await fleet.source(source).usage(family.agent.id));
  const points = await fleet.source(source).usage(id);
  return { points, spent: spentIn(points), descendants: below.length, spentByDescendants };
}
