import { randomBytes } from 'node:crypto';

export const DEFAULT_MODEL = 'demo-large-2';

export interface Usage {
  input_tokens?: number | null;
  output_tokens?: number | null;
  cache_read_tokens?: number | null;
  cache_write_tokens?: number | null;
  input_total_tokens?: number | null;
  context_window?: number | null;
}

export interface Call {
  id?: string;
  name?: string;
  input?: unknown;
}

export interface Reply {
  text?: string;
  thinking?: string;
  calls?: readonly Call[];
  usage?: Usage;
  model?: string;
}

export interface ProviderError {
  kind: string;
  status?: number;
  message: string;
  /** The provider's Retry-After header. */
  retryAfterSeconds?: number;
}

export interface ToolUse {
  type: 'tool_use';
  id: string;
  name: string;
  input: unknown;
}

export type Block = ToolUse | { type: 'text' | 'thinking'; text: string; signature?: string };

/** Usage as a current engine records it for a prompt of `tokens`. */
export function usageOf(tokens: number, window: number | null = 200_000): Usage {
  const cached = Math.floor(tokens * 0.9);
  return {
    input_tokens: tokens - cached,
    output_tokens: 60 + (tokens % 240),
    cache_read_tokens: cached,
    cache_write_tokens: 0,
    input_total_tokens: tokens,
    ...(window === null ? {} : { context_window: window }),
  };
}

export function blocksOf({ thinking, text, calls = [] }: Reply): Block[] {
  const blocks: Block[] = [];
  if (thinking !== undefined) blocks.push({ type: 'thinking', text: thinking, signature: token() });
  if (text !== undefined) blocks.push({ type: 'text', text });
  for (const { id = `toolu_${token()}`, name = 'bash', input = { command: 'make' } } of calls) {
    blocks.push({ type: 'tool_use', id, name, input });
  }
  return blocks;
}

/** The events of a response up to, but without, its ending. */
export function openingEvents(model: string, blocks: readonly Block[], usage?: Usage): object[] {
  return [
    { type: 'message_start', v: 1, id: `msg_${token()}`, model, role: 'assistant' },
    ...(usage ? [{ type: 'usage', ...usage }] : []),
    ...blocks.flatMap(blockEvents),
  ];
}

export function finishEvents(reason: string): object[] {
  return [{ type: 'finish', reason }, { type: 'end' }];
}

/** The events of a failed attempt. The adapter puts a status inside the kind, except that 401 and 403 become `auth`. */
export function errorEvents({ kind, status, message, retryAfterSeconds }: ProviderError): object[] {
  const recorded = status === undefined || kind === 'auth' ? kind : { provider: { status } };
  return [
    { type: 'error', kind: recorded, message, retry_after_seconds: retryAfterSeconds },
    { type: 'end' },
  ];
}

function blockEvents(block: Block, index: number): object[] {
  const [kind, delta] =
    block.type === 'tool_use'
      ? [{ id: block.id, name: block.name }, { json_delta: JSON.stringify(block.input) }]
      : [{}, { [`${block.type}_delta`]: block.text }];
  return [
    { type: 'content_start', index, kind: { [block.type]: kind } },
    { type: 'content_delta', index, delta },
    { type: 'content_stop', index },
  ];
}

function token(): string {
  return randomBytes(6).toString('hex');
}
