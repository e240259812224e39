import type { ModelCall } from '../../core/model/spend';
import { asCount, asString, type JsonObject } from '../../system/json';
import type { StreamEvent } from './events';

/** The call behind a usage report or a compaction. Its id is unique within its stream. */
export function callOf(
  { offset, time }: StreamEvent,
  usage: JsonObject,
  model: string | null,
): ModelCall {
  const cacheRead = asCount(usage.cachedInputTokens) ?? 0;
  return {
    id: `${offset}@${time}`,
    time,
    model: asString(usage.model) ?? model,
    input: Math.max(0, (asCount(usage.inputTokens) ?? 0) - cacheRead),
    output: asCount(usage.outputTokens) ?? 0,
    cacheRead,
    cacheWrite: 0,
    cost: null,
  };
}
