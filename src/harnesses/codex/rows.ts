/** The rows of a rollout, and the messages and calls in them. */

import {
  asArray,
  asCount,
  asObject,
  asString,
  parseObject,
  type JsonObject,
} from '../../system/json';

export interface Row {
  /** An event's own type, `item` for what the model reads or writes, or else the row's type. */
  kind: string;
  payload: JsonObject;
  /** In epoch milliseconds, or 0. */
  time: number;
  /** Null in a rollout that an old release began. */
  ordinal: number | null;
}

export function rowOf(row: JsonObject): Row {
  const payload = asObject(row.payload);
  return {
    kind: kindOf(row),
    payload,
    time: Date.parse(asString(row.timestamp) ?? '') || 0,
    ordinal: asCount(row.ordinal),
  };
}

export function kindOf({ type, payload }: JsonObject): string {
  if (type === 'response_item') return 'item';
  return asString(type === 'event_msg' ? asObject(payload).type : type) ?? '';
}

/** Tells what an item is. Mail is a person's or another agent's, and a reply is any other of the model's. */
export function roleOf({ type, role }: JsonObject): 'mail' | 'call' | 'result' | 'reply' | null {
  if (role === 'user' || type === 'agent_message') return 'mail';
  if (type === 'function_call' || type === 'custom_tool_call') return 'call';
  const name = asString(type) ?? '';
  if (name.endsWith('_output')) return 'result';
  return role === 'assistant' || name === 'reasoning' || name.endsWith('_call') ? 'reply' : null;
}

export function isFromModel(item: JsonObject): boolean {
  const role = roleOf(item);
  return role === 'call' || role === 'reply';
}

/** Returns the text of some content, which is a string or a list of parts. */
export function textOf(content: unknown): string {
  return (
    asString(content) ??
    asArray(content)
      .flatMap((part) => asString(asObject(part).text) ?? [])
      .join('\n')
  );
}

/** Returns the words of a prompt. An item in the user's role may instead be context that Codex added. */
export function promptOf({ kind, payload }: Row): string | null {
  if (kind === 'user_message') return textOf(payload.message);
  const item = asObject(payload.item);
  if (kind === 'item_completed' && item.type === 'UserMessage') return textOf(item.content);
  if (kind !== 'item' || payload.type !== 'agent_message') return null;
  return textOf(payload.content).replace(/^Message Type: .*?\nPayload:\n/s, '');
}

/** Returns a call's arguments, or its text if it has none. */
export function inputOf(call: JsonObject): unknown {
  const text = asString(call.arguments);
  if (text === null) return call.input;
  const input = parseObject(text);
  return Object.keys(input).length > 0 ? input : text;
}

/** Returns the shell command of a call, which current models wrap in JavaScript. */
export function commandOf(input: unknown): string | null {
  if (typeof input !== 'string') return asString(asObject(input).cmd);
  const quoted = /\bcmd"?:\s*("(?:[^"\\]|\\.)*")/.exec(input.slice(0, 4000))?.[1];
  return quoted === undefined ? null : asString(parseObject(`{"cmd":${quoted}}`).cmd);
}
