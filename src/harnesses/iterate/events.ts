import { asCount, asObject, asString, type JsonObject } from '../../system/json';

export const TYPE_PREFIX = 'events.iterate.com/';

/** A is the version of iterate with a birth debounce, and B the rewrite that followed it. */
export type Generation = 'A' | 'B';

export interface StreamEvent {
  /** Without its prefix, and in the spelling of generation A. */
  type: string;
  offset: number;
  time: number;
  payload: JsonObject;
  key: string;
  /** The processor that wrote it, if one did. */
  writer: string | null;
}

const SPELLINGS_IN_B: Readonly<Record<string, string>> = {
  'agent/context-added': 'agents/context-added',
  'agent/web-message-sent': 'agents/web-message-sent',
  'itx/run-requested': 'capability-host/script-run-requested',
  'itx/run-settled': 'capability-host/script-run-settled',
};

/** The lines between which B puts the model's code, inside a wrapper that it generates. */
const SCRIPT_OPENS = '//#region your script\n';
const SCRIPT_CLOSES = '\n//#endregion your script\n';

/**
 * The event types that can change a verdict. Subscribing appends others, which must not trigger a
 * poll.
 */
export const MEANINGFUL_TYPES = [
  ...[
    'created',
    'create-failed',
    'deleted',
    'configured',
    'input-gated',
    'paused',
    'resumed',
    'summary-updated',
    'token-usage-reported',
  ].map((name) => `agent/${name}`),
  ...['requested', 'settled'].map((name) => `agent/llm-request-${name}`),
  ...[
    'error-occurred',
    'paused',
    'resumed',
    'subscription-delivery-halted',
    'subscription-delivery-resumed',
  ].map((name) => `stream/${name}`),
  'agents/context-rewritten',
  'capability-host/script-run-started',
  ...Object.entries(SPELLINGS_IN_B).flat(),
].map((type) => TYPE_PREFIX + type);

/** Parses an event. Null for an ephemeral one, or one with no offset. */
export function parseEvent(value: unknown): StreamEvent | null {
  const { type, offset, createdAt, payload, idempotencyKey, ephemeral, source } = asObject(value);
  const position = asCount(offset);
  if (position === null || ephemeral === true) return null;
  const name = asString(type)?.replace(TYPE_PREFIX, '') ?? '';
  return {
    type: Object.hasOwn(SPELLINGS_IN_B, name) ? (SPELLINGS_IN_B[name] ?? name) : name,
    offset: position,
    time: asCount(createdAt) ?? (Date.parse(asString(createdAt) ?? '') || 0),
    payload: name === 'itx/run-requested' ? unwrapScript(asObject(payload)) : asObject(payload),
    key: asString(idempotencyKey) ?? '',
    writer: asString(asObject(asObject(source).processor).slug),
  };
}

/**
 * Removes the generated wrapper from a script. One that a person ran has none, and is left as it
 * is.
 */
function unwrapScript(payload: JsonObject): JsonObject {
  const code = `${asString(payload.code) ?? ''}\n`;
  const [start, end] = [code.indexOf(SCRIPT_OPENS), code.lastIndexOf(SCRIPT_CLOSES)];
  return start === -1 || end < start
    ? payload
    : { ...payload, code: code.slice(start + SCRIPT_OPENS.length, end) };
}

/**
 * Whether an event can be ignored: one that watching wrote, or the constant failure of a leftover
 * `agent-headless` subscription.
 */
export function isNoise({ type, payload, writer }: StreamEvent): boolean {
  if (!type.startsWith('stream/')) return false;
  return (
    !MEANINGFUL_TYPES.includes(TYPE_PREFIX + type) ||
    JSON.stringify([writer, payload]).includes('agent-headless')
  );
}

/** Returns an item's role, or infers it, since some revisions leave `role` out. */
export function roleOf({ role, actor, llmRequestOffset }: JsonObject): string {
  const fromUser = asObject(actor).type === 'user';
  return (
    asString(role) ??
    (llmRequestOffset === undefined ? (fromUser ? 'user' : 'developer') : 'assistant')
  );
}
