/** The reasons with which a model call ends without an error, and yet without a whole answer. */

import type { Failure } from '../../core/model/vocabulary';
import { oneLine } from '../../core/wording/text';
import { asString, type JsonObject } from '../../system/json';

export interface CutShort {
  failure: Failure;
  message: string;
}

/** The adapter has its own word for `refusal` and `pause`, and passes the rest on as the provider spelt them. */
const REASONS: [RegExp, Failure][] = [
  [
    /refusal|filter|safety|prohibited|blocklist|recitation|guardrail|^(spii|sensitive|language)$/i,
    'declined',
  ],
  [/context_window|^model_length$/i, 'overfull'],
  [/^(network_)?error$|insufficient_system_resource/i, 'outage'],
  [/^(pause|other)$|^malformed_|^unexpected_tool_call$/i, 'other'],
];

/** Null for a `finish` event that ends an answer, or whose reason is unknown. */
export function cutShortBy(finish: JsonObject): CutShort | null {
  const reason = oneLine(asString(finish.reason) ?? '', 80);
  const failure = REASONS.find(([pattern]) => pattern.test(reason))?.[1];
  if (!failure) return null;
  const category = oneLine(asString(finish.category) ?? '', 80);
  const explanation = oneLine(asString(finish.explanation) ?? '', 1000);
  const named = category === '' || category === reason ? reason : `${reason} (${category})`;
  return {
    failure,
    message: `The provider ended the reply with ${named}${explanation ? `: ${explanation}` : '.'}`,
  };
}
