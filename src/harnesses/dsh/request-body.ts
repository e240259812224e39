/** The chat-completions body that dsh's DeepSeek adapter sends, key order included. */

import { asArray, asObject, asString, type JsonObject } from '../../system/json';
import { blocksOf, callsOf, resultsOf, textOf } from './events';

export function requestBody(header: JsonObject, surface: readonly JsonObject[]): object {
  const { model, reasoningEffort, temperature, maxTokens, stop } = asObject(header.config);
  const system = asString(header.system);
  const tools = asArray(header.tools).map(asObject);
  // `JSON.stringify` leaves out whatever is undefined, as the adapter does.
  return {
    model,
    messages: [
      ...(system === null ? [] : [{ role: 'system', content: system }]),
      ...surface.flatMap(wireMessages),
    ],
    stream: true,
    stream_options: { include_usage: true },
    thinking:
      reasoningEffort === undefined
        ? undefined
        : { type: reasoningEffort === 'off' ? 'disabled' : 'enabled' },
    reasoning_effort: reasoningEffort === 'off' ? undefined : reasoningEffort,
    tools:
      tools.length === 0
        ? undefined
        : tools.map(({ name, description, parameters }) => ({
            type: 'function',
            function: { name, description, parameters },
          })),
    temperature,
    max_tokens: maxTokens,
    stop,
  };
}

function wireMessages(message: JsonObject): object[] {
  const { role } = message;
  const content = role === 'tool' ? '' : textOf(message);
  if (role === 'system' || role === 'developer' || role === 'assistant') {
    if (blocksOf(message).length === 0) return [];
    const reasoning = textOf(message, 'reasoning');
    const calls = callsOf(message).map(({ id, ...call }) => ({
      id,
      type: 'function',
      function: call,
    }));
    return [
      {
        role,
        content,
        reasoning_content: reasoning === '' ? undefined : reasoning,
        tool_calls: calls.length === 0 ? undefined : calls,
      },
    ];
  }
  const results = resultsOf(message).map(({ id, text }) => ({
    role: 'tool',
    tool_call_id: id,
    content: text === '' ? '(no output)' : text,
  }));
  return content !== '' || results.length === 0 ? [{ role: 'user', content }, ...results] : results;
}
