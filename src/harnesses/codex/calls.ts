/** The model calls that each thread made itself. */

import { tokensIn, type AgentCalls, type CallQuery, type ModelCall } from '../../core/model/spend';
import { asCount, asObject, asString, type JsonObject } from '../../system/json';
import { CallReader, callsIn, type CallFold, type CallFormat } from '../kit/calls';
import type { Catalogue } from '../kit/catalogue';
import { MultiMap } from '../kit/maps';
import type { ThreadFold } from './fold';
import { threadIdOf } from './layout';
import { rowOf, type Row } from './rows';

/** An old release writes a fork's copy of its origin within this of the header. */
const COPY_MS = 1000;

class RolloutCalls implements CallFold {
  readonly calls: ModelCall[] = [];
  private header: Row | null = null;
  private model: string | null = null;
  private turnId: string | null = null;
  /** The newest turn has a usage record. */
  private hasRecord = false;
  private lastRecord: JsonObject | null = null;
  /** The totals in the last count. */
  private counted = '';

  constructor(private readonly threadId: string) {}

  take(json: JsonObject): void {
    const row = rowOf(json);
    const { kind, payload } = row;
    if (kind === 'session_meta') this.header ??= row;
    if (kind === 'task_started') this.hasRecord = false;
    if (kind === 'task_started' || kind === 'turn_context')
      this.turnId = asString(payload.turn_id) ?? this.turnId;
    if (kind === 'turn_context') this.model = asString(payload.model) ?? this.model;
    if (kind === 'token_count') this.takeCount(row);
    if (kind !== 'token_usage_record') return;
    this.hasRecord = true;
    this.lastRecord = asObject(payload.usage);
    this.add(row, asString(payload.response_id) ?? String(row.time), this.lastRecord);
  }

  /** Only old releases write no records. A count repeats on a retry or an abort, with its totals unchanged. */
  private takeCount(row: Row): void {
    const info = asObject(row.payload.info);
    const usage = asObject(info.last_token_usage);
    // The estimates after a compaction or an overflow have no input.
    if (!usage.input_tokens) return;
    const totals = JSON.stringify([
      asObject(info.total_token_usage).total_tokens,
      usage.total_tokens,
    ]);
    const isNews = totals !== this.counted;
    this.counted = totals;
    // A kill loses a call's count but not its record, and the next turn may begin by repeating it.
    const repeatsRecord = this.lastRecord?.input_tokens === usage.input_tokens;
    if (isNews && !this.hasRecord && !repeatsRecord && !this.repeatsBase)
      this.add(row, totals, usage);
  }

  /** The first count of a fork or a reverted thread may repeat the last of the rollout that it goes on from. */
  private get repeatsBase(): boolean {
    return this.calls.length === 0 && Boolean(this.header?.payload.history_base);
  }

  private add(row: Row, id: string, usage: JsonObject): void {
    if (this.isInherited(row)) return;
    const prompt = asCount(usage.input_tokens) ?? 0;
    const cacheRead = asCount(usage.cached_input_tokens) ?? 0;
    const cacheWrite = asCount(usage.cache_write_input_tokens) ?? 0;
    const call = {
      id: `${asString(row.payload.turn_id) ?? this.turnId ?? ''}${id}${this.hasTurnIds ? '' : this.threadId}`,
      time: row.time,
      model: asString(row.payload.model) ?? this.model,
      input: Math.max(0, prompt - cacheRead - cacheWrite),
      output:
        asCount(usage.output_tokens) ?? Math.max(0, (asCount(usage.total_tokens) ?? 0) - prompt),
      cacheRead,
      cacheWrite,
      cost: null,
    };
    if (tokensIn(call) > 0) this.calls.push(call);
  }

  /** The earliest releases number their turns, or do not mark them. */
  private get hasTurnIds(): boolean {
    return timeIn(this.turnId) !== null;
  }

  /** A copied row gets the time of the copy, but its turn keeps its id, which tells when the turn began. */
  private isInherited({ ordinal, time }: Row): boolean {
    const { payload = {}, time: forkedAt = 0 } = this.header ?? {};
    const firstOrdinal = asCount(payload.subagent_history_start_ordinal);
    if (firstOrdinal !== null && ordinal !== null) return ordinal < firstOrdinal;
    if (asString(payload.forked_from_id) === null || payload.history_base) return false;
    const [turnAt, threadAt] = [timeIn(this.turnId), timeIn(this.threadId)];
    return turnAt !== null && threadAt !== null ? turnAt < threadAt : time - forkedAt < COPY_MS;
  }
}

/** The time in a version 7 UUID. */
function timeIn(id: string | null): number | null {
  return id?.length === 36 && id[14] === '7'
    ? parseInt(id.slice(0, 8) + id.slice(9, 13), 16)
    : null;
}

const CALL_FORMAT: CallFormat<RolloutCalls> = {
  wanted: /"type": ?"(token_usage_record|token_count|turn_context|task_started|session_meta)"/,
  isOneFrame: true,
  createFold: (path) => new RolloutCalls(threadIdOf(path)),
};

export class CodexCalls {
  private readonly reader: CallReader<RolloutCalls>;

  constructor(
    private readonly catalogue: Catalogue<ThreadFold>,
    follows: boolean,
  ) {
    this.reader = new CallReader(CALL_FORMAT, follows);
  }

  /** Reads every rollout of a thread, since the turns that a revert dropped were paid for too. */
  async *of({ ids, since }: CallQuery): AsyncGenerator<AgentCalls> {
    this.reader.begin();
    const rollouts = new MultiMap<string, string>();
    for (const path of this.catalogue.paths()) rollouts.add(threadIdOf(path), path);
    // Thread ids sort by time, which puts an origin before its forks.
    for (const id of [...ids].sort()) {
      const logs = [];
      for (const path of rollouts.get(id))
        logs.push(await this.reader.read({ path, compressed: path.endsWith('.zst') }, since));
      yield callsIn(id, logs);
    }
  }
}
