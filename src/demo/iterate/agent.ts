import { randomUUID } from 'node:crypto';

export const PREFIX = 'events.iterate.com/';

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

/** An agent's stream in generation A, and a turn loop that acts on it at each `tick`. */
export class SimulatedAgent {
  events: SimulatedEvent[] = [];
  streamId = randomUUID();
  readonly listeners = new Set<(event: SimulatedEvent) => void>();
  private debounceMs = 250;
  private releaseAt = Infinity;
  /** The message that is waiting for a turn. */
  protected trigger: { offset: number; at: number } | null = null;
  /** The model request that has not been settled. */
  private open: { offset: number; at: number } | null = null;

  constructor(
    readonly path: string,
    private readonly now: () => number,
    readonly options: AgentOptions = {},
  ) {}

  /** Writes the first events of its stream. */
  create(): this {
    this.append('agent/created');
    if (this.options.title !== undefined)
      this.append('agent/summary-updated', { title: this.options.title });
    this.holdUntilReleased();
    return this;
  }

  /** Appends an event, whose `type` may have its prefix or not. A repeated key appends nothing. */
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
    // Ephemeral events use up offsets too, so real streams have gaps.
    const offset =
      (this.events.at(-1)?.offset ?? 0) + (name === 'agent/llm-request-settled' ? 3 : 1);
    const event = {
      type: PREFIX + name,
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
    if (payload.role === 'user') this.askForTurn(event);
    for (const listener of this.listeners) listener(event);
    return event;
  }

  /** Appends a user's message. `from` is the path of the agent that sent it, if one did. */
  message(content: string, from?: string): SimulatedEvent {
    return this.append('agents/context-added', {
      role: 'user',
      content,
      actor: { type: 'user', origin: 'web' },
      from,
    });
  }

  /** Opens a model request, and returns its offset. */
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

  /** Does whatever has become due. */
  tick(): void {
    if (this.now() >= this.releaseAt) {
      this.releaseAt = Infinity;
      this.append('agents/context-added', {
        role: 'system',
        key: 'agent/system-prompt',
        content: "You are this project's agent.",
      });
      this.append('agent/configured', { config: { llmRequestDebounceMs: 250 } });
    }
    this.runTurnLoop();
  }

  /** Gives a newborn a long debounce, which the project's worker shortens when it releases it. */
  protected holdUntilReleased(): void {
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
    this.releaseAt = this.now() + (this.options.workerMs ?? 0);
    this.tick();
  }

  protected askForTurn({ offset }: SimulatedEvent): void {
    this.trigger = { offset, at: this.now() };
  }

  protected runTurnLoop(): void {
    const { modelMs = 1000, reply = 'Done.' } = this.options;
    if (this.open && this.now() >= this.open.at + modelMs) {
      const llmRequestOffset = this.open.offset;
      this.answer(reply);
      this.append('agents/web-message-sent', { message: reply, llmRequestOffset });
    }
    if (this.trigger && !this.open && this.now() >= this.trigger.at + this.debounceMs)
      this.request();
  }
}
