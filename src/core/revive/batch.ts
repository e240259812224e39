/** Revives many agents, a few at a time, without throwing them all at a provider that is failing. */

import { once } from 'node:events';
import type { Outcome } from '../model/outcome';
import type { Agent } from '../model/vocabulary';
import { outcomeOf } from '../wording/outcomes';
import { nameOf } from '../wording/sentences';
import { whyMessageWontHelp } from './eligibility';
import type { RevivalRequest } from './plan';
import { blamesProvider, providerOf } from './providers';
import { byRecipient } from './relay';
import type { Progress } from './send';

export const AT_ONCE = 3;

export interface BatchOptions {
  revive(agent: Agent, progress: Progress): Promise<Outcome>;
  /** Once aborted, nothing more is sent, and no answer is waited for. */
  cancelled: AbortSignal;
  /** Called once for each agent. */
  report(agent: Agent, outcome: Outcome): void;
}

/** The request for one agent of a batch. Choosing one that a message will not help counts as insisting. */
export function batchRequest(
  agent: Agent,
  text: string,
  startedAt: number,
  batch: readonly Agent[] = [],
): RevivalRequest {
  const { source, id, newestEntry: seenEntry } = agent;
  const evenIfItWontHelp = whyMessageWontHelp(agent) !== null;
  const alongWith = agent.relay && batch.map(({ key }) => key);
  return { source, id, text, startedAt, seenEntry, evenIfItWontHelp, alongWith };
}

/** Agents that are reached through one root share one message, and its outcome. */
export function reviveAll(agents: readonly Agent[], options: BatchOptions): Promise<void> {
  const groups = byRecipient(agents);
  return reviveInTurn([...groups.keys()], {
    ...options,
    report: (agent, outcome) => {
      for (const member of groups.get(agent) ?? []) options.report(member, outcome);
    },
  });
}

/**
 * Where a provider has failed any of the agents, one goes first and the rest wait for its answer.
 * Once a provider fails a revival, no more are sent to it.
 */
async function reviveInTurn(agents: readonly Agent[], options: BatchOptions): Promise<void> {
  const providers = new Map<string, 'suspect' | 'probing' | 'failing'>(
    agents
      .filter(({ fault }) => fault?.cause === 'refused' || blamesProvider(fault?.failure))
      .map((agent) => [providerOf(agent), 'suspect']),
  );
  const cancellation = once(options.cancelled, 'abort');
  const waiting = [...agents];
  const running = new Set<Promise<void>>();
  const revivals: Promise<void>[] = [];

  /**
   * Starts one revival, and resolves when the next may start. A slow answer frees its slot, and is
   * still followed.
   */
  const start = (agent: Agent): Promise<void> =>
    new Promise((freeSlot) => {
      const provider = providerOf(agent);
      const goesFirst = providers.get(provider) === 'suspect';
      if (goesFirst) providers.set(provider, 'probing');
      let latest = outcomeOf(nameOf(agent), { reason: 'cancelled', delivery: 'unknown' });
      const progress: Progress = (interim) => {
        latest = interim;
        if (interim.reason === 'no-answer-yet' && !goesFirst) freeSlot();
      };
      const finish = (outcome: Outcome): void => {
        if (blamesProvider(outcome.failure)) providers.set(provider, 'failing');
        else if (goesFirst && outcome.kind === 'revived') providers.delete(provider);
        else if (goesFirst) providers.set(provider, 'suspect');
        options.report(agent, outcome);
      };
      const ended = Promise.race([
        options.revive(agent, progress),
        cancellation.then(() => latest),
      ]);
      revivals.push(ended.then(finish).finally(freeSlot));
    });

  while (waiting.length > 0) {
    const next = waiting.findIndex((agent) => providers.get(providerOf(agent)) !== 'probing');
    const [agent] = running.size < AT_ONCE && next !== -1 ? waiting.splice(next, 1) : [];
    if (!agent) {
      await Promise.race(running);
    } else if (options.cancelled.aborted || providers.get(providerOf(agent)) === 'failing') {
      const reason = options.cancelled.aborted ? 'cancelled' : 'provider-failing';
      options.report(agent, outcomeOf(nameOf(agent), { reason, delivery: 'none' }));
    } else {
      const slot: Promise<void> = start(agent).then(() => void running.delete(slot));
      running.add(slot);
    }
  }
  await Promise.all(revivals);
}
