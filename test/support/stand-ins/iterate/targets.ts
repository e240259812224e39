/** The objects that a client can call, in both generations. */

import { RpcTarget } from 'capnweb';
import type { SimulatedEvent } from '../../../../src/demo/iterate/agent';
import {
  AgentTarget,
  Connection,
  ProjectTarget as DemoProjectTarget,
  type Callback,
} from '../../../../src/demo/iterate/targets';
import type { SimulatedAgent } from './agent';

/** B cuts its pages by size, so they can be short without being the last. */
const PAGE_CUT_IN_B = 300;

export class ProjectTarget extends DemoProjectTarget {
  cd(path: string) {
    return this.open(path);
  }

  protected override targetOf(agent: SimulatedAgent) {
    return agent.generation === 'A' ? new AgentTargetA(agent) : new AgentTargetB(agent);
  }
}

/** Wakes the agent's processor for a write, or throws if the stream is paused. */
function admit(agent: SimulatedAgent): void {
  const newest = agent.events.findLast(({ type }) => /stream\/(paused|resumed)$/.test(type));
  if (newest?.type.endsWith('paused')) throw new Error('the stream is paused');
  agent.alive = true;
}

class AgentTargetA extends AgentTarget {
  declare protected readonly agent: SimulatedAgent;

  override message(text: string) {
    admit(this.agent);
    return super.message(text);
  }

  override append(event: SimulatedEvent) {
    admit(this.agent);
    return super.append(event);
  }
}

class AgentTargetB extends RpcTarget {
  constructor(private readonly agent: SimulatedAgent) {
    super();
  }

  message(text: string) {
    admit(this.agent);
    return this.agent.message(text);
  }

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
