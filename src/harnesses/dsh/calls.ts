/** The model calls that each session made itself, with its failed tries and its compactions. */

import { tokensIn, type AgentCalls, type CallQuery, type ModelCall } from '../../core/model/spend';
import { cannotCount } from '../../core/wording/spend';
import { asCount, asObject, asString, type JsonObject } from '../../system/json';
import { CallReader, callsIn, type CallFold, type CallFormat } from '../kit/calls';
import type { Catalogue } from '../kit/catalogue';
import { eventOf, messageOf, type SessionEvent } from './events';
import type { SessionFold } from './fold';
import { reportedUsage } from './meter';

class SessionCalls implements CallFold {
  readonly calls: ModelCall[] = [];
  private sessionId = '';
  private seedLength = 0;
  private model: string | null = null;
  /** The step of the last call, if a chunk reported it. Its message then repeats the usage. */
  private chunkStep: string | null = null;

  take(row: JsonObject): void {
    const event = eventOf(row);
    const { type, data, seq } = event;
    if (type === 'session') {
      this.sessionId = asString(row.id) ?? '';
      this.seedLength = asCount(row.seedLength) ?? 0;
    }
    if (type === 'request/header')
      this.model = asString(asObject(asObject(data.header).config).model) ?? this.model;
    if (type === 'request/context') this.model = asString(data.model) ?? this.model;
    // The calls that a fork inherits were paid for by its origin.
    if (type === 'session/end-seed' && data.inherited === true) this.calls.length = 0;
    if ((seq ?? 0) < this.seedLength) return;
    const usage = type === 'compaction/summary' ? asObject(data.usage) : reportedUsage(event);
    if (usage) this.add(event, usage);
  }

  private add(event: SessionEvent, usage: JsonObject): void {
    const { type, data, time } = event;
    const call = {
      time,
      model: asString(data.model ?? asObject(messageOf(event).source).model) ?? this.model,
      input: asCount(usage.inputTokens) ?? 0,
      output: asCount(usage.outputTokens) ?? 0,
      cacheRead: asCount(usage.cacheReadTokens) ?? 0,
      cacheWrite: asCount(usage.cacheWriteTokens) ?? 0,
      cost: null,
    };
    if (tokensIn(call) === 0) return;
    const step = JSON.stringify([data.turn, data.step]);
    if (type === 'assistant/message' && step === this.chunkStep) this.calls.pop();
    // A migration to a newer format renumbers the events, but not the calls.
    this.calls.push({ id: `${this.sessionId}#${this.calls.length}`, ...call });
    this.chunkStep = type === 'assistant/chunk' ? step : null;
  }
}

const CALL_FORMAT: CallFormat<SessionCalls> = {
  wanted: ['usage"', '"session"', '/end-seed"', '"request/'],
  createFold: () => new SessionCalls(),
};

export class DshCalls {
  private readonly reader: CallReader<SessionCalls>;

  constructor(
    private readonly catalogue: Catalogue<SessionFold>,
    follows: boolean,
  ) {
    this.reader = new CallReader(CALL_FORMAT, follows);
  }

  async *of({ ids, since }: CallQuery): AsyncGenerator<AgentCalls> {
    this.reader.begin();
    for (const id of ids) {
      const { file, problem } = this.catalogue.get(id) ?? {};
      const found = callsIn(id, file ? [await this.reader.read(file, since)] : []);
      // A log that is corrupt, or in a newer format, may hold calls that were not recognised.
      yield problem && found.problems.length === 0
        ? { ...found, problems: [cannotCount(problem.file, problem.gist)] }
        : found;
    }
  }
}
