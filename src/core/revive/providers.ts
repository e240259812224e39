/** Tells which agents share a provider, and which failures are the provider's. */

import type { Outcome } from '../model/outcome';
import type { Agent, Failure } from '../model/vocabulary';

/** The failures that come from one agent's prompt, and say nothing about its provider. */
const OWN_FAILURES: ReadonlySet<unknown> = new Set<Failure>(['overfull', 'history', 'declined']);

/** Names an agent's provider. Few records do, so the model's family stands for it, or else the source. */
export function providerOf({ source, context }: Agent): string {
  return context.model?.split(/[-/]/)[0] ?? source;
}

export function blamesProvider(failure: Outcome['failure']): boolean {
  return failure !== undefined && !OWN_FAILURES.has(failure);
}
