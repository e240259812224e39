import { randomUUID } from 'node:crypto';

const PREFIX = 'events.iterate.com/';
const SPELLINGS_IN_B: Readonly<Record<string, string>> = {
  'agents/context-added': 'agent/context-added',
  'agents/web-message-sent': 'agent/web-message-sent',
  'capability-host/script-run-requested': 'itx/run-requested',
  'capability-host/script-run-settled': 'itx/run-settled',
};

export type Generation = 'A' | 'B';

export interface SimulatedEvent {
  type: string;
  offset: number;
  createdAt: string;
  path: string;
  payload: Record<string, unknown>;
  idempotencyKey?: string;
}

export interface AgentOptions {
  title?: string;
  /** How long the project's worker takes to release a newborn. `Infinity` is a dead worker. */
  workerMs?: number;
  modelMs?: number;
  reply?: string;
}

/** An agent's stream, and a turn loop that acts on it whenever the clock is ticked. */
export class SimulatedAgent {
  events: SimulatedEvent[] = [];
  streamId = randomUUID();
  /** A processor that is not alive does nothing, until a message wakes it. */
  alive = true;
  readonly listeners = new Set<(event: SimulatedEvent) => void>();
  private debounceMs = 250;
  private releaseAt = Infinity;
  private trigger: { offset: number; at: number } | null = null;
  private open: { offset: number; at: number } | null = null;

  constructor(
    readonly generation: Generation,
    readonly path: string,
    private readonly now: () => number,
    readonly options: AgentOptions = {},
  ) {
    this.append('agent/created');
    if (options.title !== undefined) this.append('agent/summary-updated', { title: options.title });
    if (generation === 'B') return;
    this.append(
      'agent/configured',
      { config: { interpretResponses: true, llmRequestDebounceMs: 60_000 } },
      'agent/birth-config:1',
    );
    this.append('agents/context-added', {
      role: 'system',
      key: 'agent/system-prompt',
      content: 'You are a platform agent.',
    });
    this.releaseAt = now() + (options.workerMs ?? 0);
    this.tick();
  }

  /** `type` may have its prefix or not, and is respelled for B. A repeated key appends nothing. */
  append(
    type: string,
    payload: Record<string, unknown> = {},
    idempotencyKey?: string,
  ): SimulatedEvent {
    const earlier =
      idempotencyKey === undefined
        ? undefined
        : this.events.find((event) => event.idempotencyKey === idempotencyKey);
    if (earlier) return earlier;
    const name = type.replace(PREFIX, '');
    const spelled = this.generation === 'B' ? (SPELLINGS_IN_B[name] ?? name) : name;
    // Ephemeral events use up offsets too, so real streams have gaps.
    const offset =
      (this.events.at(-1)?.offset ?? 0) + (name === 'agent/llm-request-settled' ? 3 : 1);
    const event = {
      type: PREFIX + spelled,
      offset,
      createdAt: new Date(this.now()).toISOString(),
      path: this.path,
      payload,
      idempotencyKey,
    };
    this.events.push(event);
    const config = (payload.config ?? {}) as { llmRequestDebounceMs?: number; driver?: unknown };
    if (config.driver === undefined)
      this.debounceMs = config.llmRequestDebounceMs ?? this.debounceMs;
    if (payload.role === 'user') this.trigger = { offset, at: this.now() };
    for (const listener of this.listeners) listener(event);
    return event;
  }

  message(content: string): SimulatedEvent {
    return this.append('agents/context-added', {
      role: 'user',
      content,
      actor: { type: 'user', origin: 'web' },
    });
  }

  /** Returns the request's offset. */
  request(triggerOffset = this.trigger?.offset): number {
    const expiresAt = (this.trigger?.at ?? this.now()) + 600_000;
    const { offset } = this.append('agent/llm-request-requested', {
      model: 'demo/chat',
      expiresAt,
      triggerOffset,
    });
    this.trigger = null;
    this.open = { offset, at: this.now() };
    return offset;
  }

  settle(result: object): void {
    this.append('agent/llm-request-settled', { requestOffset: this.open?.offset, result });
    this.open = null;
  }

  /** Commits a reply, its settlement and its usage together. Returns the reply's offset. */
  answer(content: string, inputTokens = 4000 + 900 * this.events.length): number {
    const llmRequestOffset = this.open?.offset;
    const { offset } = this.append('agents/context-added', {
      role: 'assistant',
      content,
      llmRequestOffset,
    });
    this.settle({ status: 'succeeded', text: content });
    this.append('agent/token-usage-reported', {
      model: 'demo/chat',
      maxContextTokens: 128_000,
      inputTokens,
      outputTokens: 1000,
    });
    return offset;
  }

  tick(): void {
    const { modelMs = 1000, reply = 'Done.' } = this.options;
    if (this.now() >= this.releaseAt) {
      this.releaseAt = Infinity;
      this.append('agents/context-added', {
        role: 'system',
        key: 'agent/system-prompt',
        content: "You are this project's agent.",
      });
      this.append('agent/configured', { config: { llmRequestDebounceMs: 250 } });
    }
    if (!this.alive) return;
    if (this.open && this.now() >= this.open.at + modelMs) {
      const llmRequestOffset = this.open.offset;
      this.answer(reply);
      this.append('agents/web-message-sent', { message: reply, llmRequestOffset });
    }
    if (this.trigger && !this.open && this.now() >= this.trigger.at + this.debounceMs)
      this.request();
  }
}
