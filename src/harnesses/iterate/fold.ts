import type { UsagePoint } from '../../core/model/inspection';
import type { ModelCall } from '../../core/model/spend';
import type { LastWords } from '../../core/model/vocabulary';
import { oneLine } from '../../core/wording/text';
import { asCount, asObject, asPositive, asString } from '../../system/json';
import { callOf } from './calls';
import { lastWordsOf } from '../kit/last-words';
import { defaultConfig, parsePatch, type Config } from './config';
import { isNoise, roleOf, type Generation, type StreamEvent } from './events';
import { TurnLoop } from './turn-loop';

const SCRIPT_DEADLINE_MS = 600_000;
const REPLY_TO_SCRIPT_MS = 10_000;
const AGENT_SCRIPT = 'agent-output:';
const PROMPT_KEY = 'agent/system-prompt';

export interface EventText {
  offset: number;
  text: string;
}

export interface Script {
  id: string;
  code: string;
  time: number;
  expiresAt: number;
  started: boolean;
}

export interface Birth {
  createdAt: number | null;
  /** When the 60 s hold was put on; null for an agent born without one. */
  heldAt: number | null;
  releasedAt: number | null;
  firstRequestAt: number | null;
}

export interface UsageReport {
  time: number;
  model: string | null;
  input: number | null;
  output: number;
  window: number | null;
}

/** The state that an agent's events add up to, for both generations. */
export class AgentFold {
  config: Config;
  readonly loop: TurnLoop;
  readonly birth: Birth = { createdAt: null, heldAt: null, releasedAt: null, firstRequestAt: null };
  changedAt = 0;
  /** When the debounce was last lowered. No turn is due before that, whenever its trigger came. */
  debounceSetAt = 0;
  /** The newest event that only a live processor could have written. */
  progress: number | null = null;
  title: string | null = null;
  goal: string | null = null;
  deleted = false;
  /** Keyed items: whether a request has included each, and when one that had was superseded. */
  readonly keyed = new Map<string, { sent: boolean; supersededAt: number | null }>();
  /** The unsettled scripts of the newest reply. */
  readonly scripts = new Map<string, Script>();
  /** When a script ended with a result or an error that has not been passed to the model. */
  unreportedAt: number | null = null;
  /** A reply that was made while response parsing was off, and that nothing has handled. */
  unhandledReply: { offset: number; request: number; time: number } | null = null;
  report: UsageReport | null = null;
  readonly points: UsagePoint[] = [];
  readonly calls: ModelCall[] = [];
  private readonly marks: UsagePoint['marks'] = [];
  compactedAt: number | null = null;
  skippedPatch: EventText | null = null;
  error: EventText | null = null;
  readonly halts = new Map<string, EventText>();
  streamPaused = false;
  /** The turn's newest web message, or a later reply that is not a script. */
  lastWords: LastWords | undefined;
  private webMessage: LastWords | undefined;
  /** The last message came over a channel that takes its answer by other means than a web message. */
  private relayed = false;
  private repliedAt = -Infinity;

  constructor(readonly generation: Generation) {
    this.config = defaultConfig(generation);
    this.loop = new TurnLoop(generation);
  }

  get unreleased(): boolean {
    return this.birth.heldAt !== null && this.birth.releasedAt === null;
  }

  get promptSupersededAt(): number | null {
    const times = [...this.keyed].flatMap(([key, { supersededAt }]) =>
      key.startsWith(PROMPT_KEY) ? (supersededAt ?? []) : [],
    );
    return times.length > 0 ? Math.min(...times) : null;
  }

  apply(event: StreamEvent): void {
    if (event.type === 'stream/processor-revived' && event.payload.processorSlug === 'agent')
      this.marks.push('restart');
    if (isNoise(event)) return;
    this.changedAt = Math.max(this.changedAt, event.time);
    if (event.type.startsWith('stream/')) this.applyStreamEvent(event);
    else if (event.type.startsWith('capability-host/')) this.applyScriptEvent(event);
    else this.applyAgentEvent(event);
  }

  private applyAgentEvent(event: StreamEvent): void {
    const { type, payload, offset, time } = event;
    switch (type) {
      case 'agent/created':
        this.birth.createdAt ??= time;
        break;
      case 'agent/create-failed':
        this.error = { offset, text: asString(payload.error) ?? 'Its creation failed.' };
        break;
      case 'agent/deleted':
        this.deleted = true;
        break;
      case 'agent/configured':
        this.configure(event);
        break;
      case 'agents/context-added':
        this.addItem(event);
        break;
      case 'agents/context-rewritten':
        if (payload.op === 'delete') this.keyed.delete(String(payload.key));
        else this.putKeyed(asString(payload.key), time);
        break;
      case 'agents/web-message-sent':
        if (payload.llmRequestOffset === this.unhandledReply?.request) this.unhandledReply = null;
        this.lastWords = this.webMessage = lastWordsOf(asString(payload.message) ?? '');
        break;
      case 'agent/llm-request-requested':
        if (this.loop.request(event, this.config)) this.beginRequest(event);
        break;
      case 'agent/llm-request-settled':
        this.loop.settle(event, this.config);
        break;
      case 'agent/token-usage-reported': {
        const [model, window] = [asString(payload.model), asPositive(payload.maxContextTokens)];
        const [input, output] = [asCount(payload.inputTokens), asCount(payload.outputTokens) ?? 0];
        this.calls.push(callOf(event, payload, null));
        // A count of 0 is treated as missing, and the last report is kept.
        if (input === 0) break;
        this.report = { time, model, input, output, window };
        this.points.push({ tokens: input, window, model, marks: this.marks.splice(0) });
        this.compactedAt = null;
        break;
      }
      case 'agent/summary-updated':
        if (payload.title !== undefined) this.title = asString(payload.title);
        break;
      case 'agent/input-gated':
        this.loop.gate(event);
        break;
      case 'agent/paused':
        this.loop.pauseAt(event);
        break;
      case 'agent/resumed':
        this.loop.resume(event);
    }
  }

  private configure({ payload, key, offset, time }: StreamEvent): void {
    const patch = parsePatch(payload.config, this.generation);
    if (typeof patch === 'string') {
      this.skippedPatch = {
        offset,
        text: `iterate skipped the whole agent/configured event at offset ${offset}: ${oneLine(patch)}.`,
      };
      return;
    }
    if ((patch.llmRequestDebounceMs ?? Infinity) < this.config.llmRequestDebounceMs)
      this.debounceSetAt = time;
    this.config = { ...this.config, ...patch };
    if (key.startsWith('agent/birth-config:')) this.birth.heldAt ??= time;
    else if (this.unreleased && patch.llmRequestDebounceMs !== undefined)
      this.birth.releasedAt = time;
  }

  private addItem(event: StreamEvent): void {
    const { payload, offset, time } = event;
    const role = roleOf(payload);
    const actor = asObject(payload.actor);
    const request = asCount(payload.llmRequestOffset);
    const content = asString(payload.content) ?? '';
    if (role === 'assistant' && request !== null) {
      if (request !== this.loop.open?.offset) return;
      const needsHandling =
        !this.config.interpretResponses && content.trim() !== '' && !this.relayed;
      this.unhandledReply = needsHandling ? { offset, request, time } : null;
      this.progress = offset;
      this.repliedAt = time;
      this.lastWords = lastWordsOf(content) ?? this.webMessage;
    }
    const handledSuffix = `@${this.unhandledReply?.offset ?? 'nothing'}`;
    if ([event.key, asString(payload.key)].some((key) => key?.endsWith(handledSuffix)))
      this.unhandledReply = null;
    if (payload.compaction !== undefined) {
      this.compactedAt = time;
      this.marks.push('compaction');
      const { usage } = asObject(payload.compaction);
      if (usage) this.calls.push(callOf(event, asObject(usage), this.report?.model ?? null));
    }
    if (actor.type === 'script') this.unreportedAt = null;
    this.putKeyed(asString(payload.key), time);
    this.loop.addItem(event);
    if (this.loop.pending?.offset === offset && this.loop.pending.external) {
      this.goal ??= oneLine(content, 300);
      this.relayed = /^(slack|telegram|email)$/.test(asString(actor.type) ?? '');
    }
  }

  /** Records a keyed item. It supersedes the earlier one only if a request has included that. */
  private putKeyed(key: string | null, time: number): void {
    if (key === null) return;
    const earlier = this.keyed.get(key);
    this.keyed.set(key, {
      sent: false,
      supersededAt: earlier?.sent ? time : (earlier?.supersededAt ?? null),
    });
  }

  private beginRequest({ offset, time }: StreamEvent): void {
    this.birth.firstRequestAt ??= time;
    if (this.loop.answers === 'mail') this.lastWords = this.webMessage = undefined;
    this.progress = offset;
    this.unreportedAt = null;
    for (const item of this.keyed.values()) item.sent = true;
    // An expired script belongs to an earlier turn.
    for (const [id, { expiresAt }] of this.scripts) if (expiresAt < time) this.scripts.delete(id);
  }

  private applyScriptEvent({ type, payload, offset, time, writer }: StreamEvent): void {
    const inA = this.generation === 'A';
    const id = inA
      ? (asString(payload.executionId) ?? '')
      : String(asCount(payload.requestOffset) ?? offset);
    const script = this.scripts.get(id);
    if (type.endsWith('requested')) {
      // In B a person can run scripts too. One with no writer counts as the agent's only just after
      // its reply.
      const own = writer === null ? time - this.repliedAt < REPLY_TO_SCRIPT_MS : writer === 'agent';
      this.repliedAt = -Infinity;
      if (inA ? !id.startsWith(AGENT_SCRIPT) : !own) return;
      this.lastWords = this.webMessage;
      const expiresAt = asCount(payload.expiresAt) ?? time + SCRIPT_DEADLINE_MS;
      this.scripts.set(id, {
        id,
        code: oneLine(asString(payload.code) ?? ''),
        time,
        expiresAt,
        started: !inA,
      });
      if (id === `${AGENT_SCRIPT}${this.unhandledReply?.offset ?? ''}`) this.unhandledReply = null;
    } else if (script && type.endsWith('started')) {
      script.started = true;
    } else if (script && type.endsWith('settled')) {
      const { status, result } = asObject(payload.settlement);
      this.scripts.delete(id);
      if (status === 'failed' || (result ?? null) !== null) this.unreportedAt = time;
    }
  }

  private applyStreamEvent({ type, payload, offset }: StreamEvent): void {
    const name = asString(payload.name) ?? '';
    if (type === 'stream/error-occurred')
      this.error = { offset, text: asString(payload.message) ?? '' };
    else if (type.endsWith('delivery-resumed')) this.halts.delete(name);
    else if (type.endsWith('delivery-halted')) {
      const why =
        asString(payload.error) ??
        asString(asObject(payload.error).message) ??
        asString(payload.reason) ??
        'no reason given';
      this.halts.set(name, { offset, text: `Subscription ${name} halted: ${why}` });
    } else this.streamPaused = type === 'stream/paused';
  }
}
