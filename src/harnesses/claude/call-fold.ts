/** Collects the model calls and the bills in one transcript. */

import { tokensIn } from '../../core/model/spend';
import { asAmount, asCount, asObject, asString, type JsonObject } from '../../system/json';
import type { CallFold, CallFormat } from '../kit/calls';
import { billOf, type Bill, type ClaudeCall } from './bills';
import { replyIdOf, timeOf } from './rows';

export class TranscriptCalls implements CallFold {
  readonly calls: ClaudeCall[] = [];
  readonly bills: Bill[] = [];

  take(row: JsonObject): void {
    const last = this.calls.at(-1);
    const lastAt = last?.time ?? 0;
    if (row.type === 'cost-state') this.bills.push(billOf(row, lastAt));
    const call = row.type === 'assistant' ? callOf(row, lastAt) : null;
    if (!call || tokensIn(call) === 0) return;
    // The rows of one reply repeat its usage, and in some releases only the last has all the output.
    if (call.id !== last?.id) this.calls.push(call);
    else if (tokensIn(call) > tokensIn(last)) this.calls[this.calls.length - 1] = call;
  }
}

export const CALL_FORMAT: CallFormat<TranscriptCalls> = {
  // The second finds `cost-state` rows. A word is found fastest if its first letter is rare.
  wanted: ['usage"', 'USD"'],
  createFold: () => new TranscriptCalls(),
};

function callOf(row: JsonObject, lastAt: number): ClaudeCall {
  const message = asObject(row.message);
  const usage = asObject(message.usage);
  const time = timeOf(row) ?? lastAt;
  const requestedModel = asString(row.requestedModel);
  return {
    id: (replyIdOf(row) ?? String(time)) + (asString(row.requestId) ?? ''),
    time,
    model: asString(message.model) ?? requestedModel,
    requestedModel,
    input: asCount(usage.input_tokens) ?? 0,
    output: asCount(usage.output_tokens) ?? 0,
    cacheRead: asCount(usage.cache_read_input_tokens) ?? 0,
    cacheWrite: asCount(usage.cache_creation_input_tokens) ?? 0,
    cachedForHour: asCount(asObject(usage.cache_creation).ephemeral_1h_input_tokens) ?? 0,
    cost: asAmount(row.costUSD),
  };
}
