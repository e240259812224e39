/** The objects of the stand-in deployment that a client can call. */

import { RpcTarget } from 'capnweb';
import type { SimulatedAgent, SimulatedEvent } from './agent';

const PAGE_LIMIT = 500;

export interface Callback {
  (batch: unknown): Promise<unknown>;
  dup(): Callback;
  [Symbol.dispose](): void;
}

export class ProjectTarget extends RpcTarget {
  constructor(private readonly members: ReadonlyMap<string, SimulatedAgent>) {
    super();
  }

  get agents(): object {
    return {
      list: () =>
        [...this.members.values()].map(({ path, events }) => ({
          path,
          createdAt: events[0]?.createdAt,
        })),
      get: (path: string) => this.open(path),
    };
  }

  protected open(path: string): RpcTarget {
    const agent = this.members.get(path);
    if (!agent) throw new Error(`${path} was not listed, and reading it would create it`);
    return this.targetOf(agent);
  }

  protected targetOf(agent: SimulatedAgent): RpcTarget {
    return new AgentTarget(agent);
  }
}

export class AgentTarget extends RpcTarget {
  constructor(protected readonly agent: SimulatedAgent) {
    super();
  }

  message(text: string): SimulatedEvent {
    return this.agent.message(text);
  }

  append({ type, payload, idempotencyKey }: SimulatedEvent): SimulatedEvent {
    return this.agent.append(type, payload, idempotencyKey);
  }

  get stream(): object {
    const { agent } = this;
    return {
      getEventPage: ({ afterOffset = 0, limit = PAGE_LIMIT }) => {
        if (limit > PAGE_LIMIT) throw new Error(`limit must be at most ${PAGE_LIMIT}`);
        const events = agent.events.filter(({ offset }) => offset > afterOffset).slice(0, limit);
        return { streamId: agent.streamId, streamMaxOffset: agent.events.at(-1)?.offset, events };
      },
      openConnection: ({
        processEventBatch,
        eventTypes,
      }: {
        processEventBatch: Callback;
        eventTypes: string[];
      }) => {
        agent.append('stream/connection-opened');
        return new Connection(agent, processEventBatch, eventTypes, (event) => ({
          streamId: agent.streamId,
          events: [event],
        }));
      },
    };
  }
}

/** A client's subscription to some types of an agent's events. */
export class Connection extends RpcTarget {
  private readonly callback: Callback;
  private readonly listener: (event: SimulatedEvent) => void;

  constructor(
    private readonly agent: SimulatedAgent,
    callback: Callback,
    types: readonly string[],
    batchOf: (event: SimulatedEvent) => unknown,
  ) {
    super();
    this.callback = callback.dup();
    this.listener = (event) => {
      if (types.includes(event.type)) this.callback(batchOf(event)).catch(() => this.close());
    };
    agent.listeners.add(this.listener);
  }

  ping(): boolean {
    return this.agent.listeners.has(this.listener);
  }

  close(): void {
    if (this.agent.listeners.delete(this.listener)) this.callback[Symbol.dispose]();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
