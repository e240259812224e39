import {
  PREFIX,
  SimulatedAgent as DemoAgent,
  type AgentOptions as DemoOptions,
  type SimulatedEvent,
} from '../../../../src/demo/iterate/agent';

const SPELLINGS_IN_B: Readonly<Record<string, string>> = {
  'agents/context-added': 'agent/context-added',
  'agents/web-message-sent': 'agent/web-message-sent',
  'capability-host/script-run-requested': 'itx/run-requested',
  'capability-host/script-run-settled': 'itx/run-settled',
};

export type Generation = 'A' | 'B';

export interface AgentOptions extends DemoOptions {
  /** The project's gate, in B: whether another agent's words wake this one. */
  gate?: (content: string) => boolean;
}

/** The demo's agent, in either generation and with a processor that can die. */
export class SimulatedAgent extends DemoAgent {
  declare readonly options: AgentOptions;
  /** A processor that is not alive does nothing, until a message wakes it. */
  alive = true;
  /** The messages that the gate has yet to decide on, while nothing else asks for a turn. */
  private gated: SimulatedEvent[] = [];

  constructor(
    readonly generation: Generation,
    path: string,
    now: () => number,
    options: AgentOptions = {},
  ) {
    super(path, now, options);
    this.create();
  }

  /** Takes a type as A spells it, and respells it for B. */
  override append(type: string, payload?: Record<string, unknown>, idempotencyKey?: string) {
    const respelled = this.generation === 'B' ? SPELLINGS_IN_B[type.replace(PREFIX, '')] : null;
    return super.append(respelled ?? type, payload, idempotencyKey);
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

  protected override holdUntilReleased() {
    if (this.generation === 'A') super.holdUntilReleased();
  }

  protected override askForTurn(event: SimulatedEvent) {
    const waits =
      this.options.gate && event.payload.from && (!this.trigger || this.gated.length > 0);
    this.gated = waits ? [...this.gated, event] : [];
    super.askForTurn(event);
  }

  protected override runTurnLoop() {
    if (!this.alive) return;
    this.askGate();
    super.runTurnLoop();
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
