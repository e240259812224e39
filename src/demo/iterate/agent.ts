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
  /** The project's gate, in B: whether another agent's words wake this one. */
  gate?: (content: string) => boolean;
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
  /** The messages that the gate has yet to decide on, while nothing else asks for a turn. */
  private gated: SimulatedEvent[] = [];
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
    if (payload.role === 'user') {
      const waits = this.options.gate && payload.from && (!this.trigger || this.gated.length > 0);
      this.gated = waits ? [...this.gated, event] : [];
      this.trigger = { offset, at: this.now() };
    }
    for (const listener of this.listeners) listener(event);
    return event;
  }

  /** `from` is the path of the agent that sent it, if one did. */
  message(content: string, from?: string): SimulatedEvent {
    return this.append('agents/context-added', {
      role: 'user',
      content,
      actor: { type: 'user', origin: 'web' },
      from,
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

  /** Asks for the model's code to be run as B does, inside a generated wrapper. */
  runWrapped(code: string): SimulatedEvent {
    const wrapper = [
      'async (itx) => {',
      '  const results = earlierResults(itx);',
      '  return serialise(await (',
      '//#region your script',
      code,
      '//#endregion your script',
      '  )(itx));',
      '}',
    ];
    return this.append('itx/run-requested', { code: wrapper.join('\n') });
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
    this.askGate();
    if (this.open && this.now() >= this.open.at + modelMs) {
      const llmRequestOffset = this.open.offset;
      this.answer(reply);
      this.append('agents/web-message-sent', { message: reply, llmRequestOffset });
    }
    if (this.trigger && !this.open && this.now() >= this.trigger.at + this.debounceMs)
      this.request();
  }

  private askGate(): void {
    const inputs = this.gated.splice(0);
    const decisions = inputs.map(({ offset, payload }) => {
      const wake = this.options.gate?.(String(payload.content));
      this.append('agent/input-gated', { inputOffset: offset, wake });
      return wake;
    });
    if (inputs.length > 0 && !decisions.includes(true)) this.trigger = null;
  }
}
