import { randomUUID } from 'node:crypto';
import { vi } from 'vitest';
import type { Decision } from '../../src/core/model/decision';
import type { Deed, KeepAliveState } from '../../src/core/model/keep-alive';
import type { Reason } from '../../src/core/model/outcome';
import type { Agent, Observation } from '../../src/core/model/vocabulary';
import { FleetMirror } from '../../src/core/monitor/mirror';
import { agent, sourceStatus } from './agents';

export const CHECKING: Decision = { kind: 'wait', reason: 'checking', until: null };
export const GAVE_UP: Decision = { kind: 'gave-up', reason: 'hourly-limit', tries: 3, id: '1' };

export const pass = (milliseconds: number) => vi.advanceTimersByTimeAsync(milliseconds);

export const dead = (name: string, facts: Partial<Observation> = {}) =>
  agent(name, { debt: { shape: 'mail' }, ...facts });

export const driven = (name: string, facts: Partial<Observation> = {}) =>
  agent(name, {
    driver: { kind: 'alive', streaming: false, pid: 1 },
    changedAt: Date.now(),
    ...facts,
  });

export function deed(name: string, reason: Reason, at = Date.now()): Deed {
  const outcome = { reason, delivery: 'delivered', detail: 'PRIVATE detail.' } as const;
  return { id: randomUUID(), keys: [agent(name).key], at, endedAt: at, outcome };
}

/** A mirror of one source, which a test updates as a worker would. */
export class Scene {
  readonly mirror = new FleetMirror();
  readonly source = sourceStatus();

  see(...changed: Agent[]) {
    this.mirror.apply({ sources: [{ ...this.source }], changed, removed: [], complete: true });
    return this;
  }

  keep(change: Partial<KeepAliveState>) {
    this.mirror.applyKeepAlive({ ...this.mirror.keepAlive, ...change });
    return this;
  }

  decide(name: string, decision: Decision | null) {
    const decisions = new Map(this.mirror.keepAlive.decisions);
    if (decision) decisions.set(agent(name).key, decision);
    else decisions.delete(agent(name).key);
    return this.keep({ decisions });
  }
}
