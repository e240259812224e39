/** Follows how full a thread's context is, and gives the percent that Codex shows. */

import type { Usage } from '../../core/model/vocabulary';
import { asCount, asObject, asPositive, asString, type JsonObject } from '../../system/json';
import type { Row } from './rows';

/** Codex leaves this many tokens out of its percent, for its own instructions. */
const BASELINE = 12_000;

export interface Reading {
  /** The newest model call. Its `id` tells it from a repeat. */
  call: { id: string; input: number; total: number; hasRecord: boolean } | null;
  window: number | null;
  /** What has happened since that call. */
  since: 'compacted' | { estimate: number } | 'overflowed' | null;
}

export const NO_READING: Reading = { call: null, window: null, since: null };

interface TurnSoFar {
  window: number | null;
  hasReply: boolean;
  hasUsageRecord: boolean;
}

export function nextReading(reading: Reading, row: Row, turn: TurnSoFar): Reading {
  const { kind, payload } = row;
  switch (kind) {
    case 'token_usage_record':
      return withCall(reading, asString(payload.response_id) ?? '', asObject(payload.usage), turn);
    case 'token_count':
      return withCount({ ...reading, window: reading.window ?? turn.window }, row, turn);
    case 'compacted':
      return { ...reading, since: 'compacted' };
    case 'task_complete':
      return asObject(payload.error).codex_error_info === 'context_window_exceeded'
        ? { ...reading, window: reading.window ?? turn.window, since: 'overflowed' }
        : reading;
    default:
      return reading;
  }
}

export function usageOf({ call, window, since }: Reading, model: string | null): Usage {
  const used = typeof since === 'object' && since ? since.estimate : (call?.total ?? null);
  const percent = since === 'overflowed' ? 100 : percentOf(used, window);
  return { model, tokens: call?.input ?? null, window, compactAt: null, percent };
}

function withCall(reading: Reading, id: string, usage: JsonObject, turn: TurnSoFar): Reading {
  const input = asPositive(usage.input_tokens);
  if (input === null) return reading;
  const total = asCount(usage.total_tokens) ?? input;
  const call = { id, input, total, hasRecord: turn.hasUsageRecord };
  return { call, window: turn.window, since: null };
}

/** A count repeats the last call's figures, so it is news only where no usage records are written. */
function withCount(reading: Reading, { payload, ordinal }: Row, turn: TurnSoFar): Reading {
  const info = asObject(payload.info);
  const usage = asObject(info.last_token_usage);
  if (usage.input_tokens === 0) {
    const estimate = reading.since === 'compacted' ? asPositive(usage.total_tokens) : null;
    return estimate === null ? reading : { ...reading, since: { estimate } };
  }
  const id = JSON.stringify([asObject(info.total_token_usage).total_tokens, usage.total_tokens]);
  if (turn.hasUsageRecord || id === reading.call?.id) return reading;
  // A kill loses a call's count but not its record, so the count that is repeated may be older.
  const isOldFile = ordinal === null;
  const isNews = reading.call?.hasRecord ? isOldFile && turn.hasReply : isOldFile || turn.hasReply;
  return isNews ? withCall(reading, id, usage, turn) : reading;
}

function percentOf(used: number | null, window: number | null): number | null {
  if (used === null || window === null) return null;
  if (window <= BASELINE) return 100;
  const left = Math.max(0, window - Math.max(used, BASELINE));
  return 100 - Math.round((100 * left) / (window - BASELINE));
}
