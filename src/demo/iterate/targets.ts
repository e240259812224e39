/** The objects of the stand-in deployment that a client can call. */

import { RpcTarget } from 'capnweb';
import type { SimulatedAgent, SimulatedEvent } from './agent';

const PAGE_LIMIT = 500;
/** B cuts its pages by size, so they can be short without being the last. */
const PAGE_CUT_IN_B = 300;

interface Callback {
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

  cd(path: string): RpcTarget {
    return this.open(path);
  }

  private open(path: string): RpcTarget {
    const agent = this.members.get(path);
    if (!agent) throw new Error(`${path} was not listed, and reading it would create it`);
    return agent.generation === 'A' ? new AgentTargetA(agent) : new AgentTargetB(agent);
  }
}

/** A write wakes the agent's processor, unless the stream is paused and refuses it. */
function admit(agent: SimulatedAgent): void {
  const newest = agent.events.findLast(({ type }) => /stream\/(paused|resumed)$/.test(type));
  if (newest?.type.endsWith('paused')) throw new Error('the stream is paused');
  agent.alive = true;
}

class AgentTarget extends RpcTarget {
  constructor(protected readonly agent: SimulatedAgent) {
    super();
  }

  message(text: string): SimulatedEvent {
    admit(this.agent);
    return this.agent.message(text);
  }
}

class AgentTargetA extends AgentTarget {
  append({ type, payload, idempotencyKey }: SimulatedEvent): SimulatedEvent {
    admit(this.agent);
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

class AgentTargetB extends AgentTarget {
  readEvents(afterOffset: number, limit: number): object {
    const rest = this.agent.events.filter(({ offset }) => offset > afterOffset);
    const events = rest.slice(0, Math.min(limit, PAGE_CUT_IN_B));
    return {
      events,
      scannedThroughOffset: (events.at(-1) ?? this.agent.events.at(-1))?.offset,
      atHead: events.length === rest.length,
    };
  }

  subscribe({ consumes, target }: { consumes: string[]; target: Callback }): Connection {
    return new Connection(this.agent, target, consumes, (event) => [event]);
  }
}

class Connection extends RpcTarget {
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
