/** The lines of a session log, with the differences between formats v0 to v4 smoothed over. */

import {
  asArray,
  asCount,
  asObject,
  asString,
  isObject,
  parseJson,
  type JsonObject,
} from '../../system/json';

export const NEWEST_FORMAT = 4;
/** Longer arguments than a model can write are not parsed, since deep nesting would take gigabytes. */
const PARSED_ARGUMENTS_LENGTH = 2 ** 20;

export interface SessionEvent {
  type: string;
  seq: number | null;
  /** How many events it stands for: v0 packs a run of stream chunks into one row. */
  span: number;
  time: number;
  data: JsonObject;
  /** How it changes the list of messages that the model sees. */
  surface: 'append' | { start: number; end: number } | null;
  row: JsonObject;
}

export function eventOf(row: JsonObject): SessionEvent {
  const data = asObject(row.data);
  const packed = row.seq === undefined && row.seq0 !== undefined;
  return {
    type: asString(row.type) ?? '',
    seq: asCount(packed ? row.seq0 : row.seq),
    span: packed ? asArray(data.dt).length + 1 : 1,
    time: asCount(packed ? row.time0 : row.time) ?? 0,
    data,
    surface: surfaceOf(row),
    row,
  };
}

export function* eventsOf(rows: Iterable<{ row: JsonObject }>): Generator<SessionEvent> {
  for (const { row } of rows) yield eventOf(row);
}

export function surfaceOf({ surfaceOp }: JsonObject): SessionEvent['surface'] {
  if (surfaceOp === 'append') return 'append';
  if (!isObject(surfaceOp)) return null;
  const start = asCount(surfaceOp.start ?? surfaceOp.startSeq);
  const end = asCount(surfaceOp.end ?? surfaceOp.endSeq);
  return start !== null && end !== null ? { start, end } : null;
}

export function isChunk({ type }: SessionEvent): boolean {
  return type === 'assistant/chunk' || type.endsWith('-chunks');
}

/** Returns the stream chunks of a model call. Up to v1 each is an event, and later its last event has them all. */
export function chunksOf({ type, data }: SessionEvent): JsonObject[] {
  if (!type.startsWith('assistant/')) return [];
  return [data, ...asArray(data.stream)].map((holder) => asObject(holder).chunk).filter(isObject);
}

/** Returns an event's message. A `user/message` is its own data, and every other message event wraps one. */
export function messageOf({ type, data }: SessionEvent): JsonObject {
  return type === 'user/message' ? data : asObject(data.message);
}

export function blocksOf({ content }: JsonObject): JsonObject[] {
  return asArray(content).map(asObject);
}

export function textOf(holder: JsonObject, type = 'text', separator = ''): string {
  return blocksOf(holder)
    .flatMap((block) => (block.type === type ? (asString(block.text) ?? []) : []))
    .join(separator);
}

export function senderKind(message: JsonObject): string {
  return asString(asObject(message.source).kind) ?? '';
}

/** Whether a message is from a person or another agent. Any other user message is context that dsh injects. */
export function isMail(message: JsonObject): boolean {
  return /^(user|coordinator|goal|subagent-.*|(agent|team)-message)$/.test(senderKind(message));
}

export interface ToolCall {
  id: string;
  name: string;
  arguments: string;
}

export function callsOf(message: JsonObject): ToolCall[] {
  return blocksOf(message)
    .filter(({ type }) => type === 'tool-call')
    .map((call) => ({
      id: asString(call.id) ?? '',
      name: asString(call.name) ?? '',
      arguments: asString(call.arguments) ?? '',
    }));
}

/** Returns a call's arguments as a value, or as text if they cannot be parsed. */
export function inputOf({ arguments: text }: ToolCall): unknown {
  try {
    return text.length > PARSED_ARGUMENTS_LENGTH ? text : parseJson(text || '{}');
  } catch {
    return text;
  }
}

export interface ToolResult {
  id: string;
  text: string;
  failed: boolean;
}

/** Returns the tool results in a message. Up to v3 they are blocks of a user message; in v4 the message is the result. */
export function resultsOf(message: JsonObject): ToolResult[] {
  const results =
    message.role === 'tool'
      ? [message]
      : blocksOf(message).filter(({ type }) => type === 'tool-result');
  return results.map((result) => ({
    id: asString(result.toolCallId) ?? asString(asObject(message.source).callId) ?? '',
    text: textOf(result),
    failed: result.isError === true,
  }));
}

export function streamedText({ type, data }: SessionEvent): string {
  if (type === 'text-chunks') return asArray(data.texts).join('');
  const chunk = asObject(data.chunk);
  return chunk.type === 'text-delta' ? (asString(chunk.text) ?? '') : '';
}
