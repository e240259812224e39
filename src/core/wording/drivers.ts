/** What is said about drivers, and about stopping them. */

import type { Consent } from '../model/actions';
import type { Agent } from '../model/vocabulary';
import { nameOf } from './sentences';
import { countOf } from './text';

const DESCENDANTS_NAMED = 20;

export function describeDriver({ driver }: Agent): string {
  if (driver.kind === 'unknown') return `unknown: ${driver.why}`;
  if (driver.kind === 'gone') return 'none';
  return driver.pid === null ? 'on the server' : `process ${driver.pid}`;
}

export function cannotBeStopped(agent: Agent): string {
  return `${nameOf(agent)} cannot be stopped from here.`;
}

export function stopConsent(agent: Agent, descendants: readonly Agent[]): Consent {
  return { question: `Stop ${nameOf(agent)}?`, detail: stopWarning(descendants), verb: 'Stop' };
}

/** Says whom stopping an agent also stops. Only the first few are named. */
export function stopWarning(descendants: readonly Agent[]): string {
  if (descendants.length === 0) return 'Its turn ends here. A message starts it again.';
  const names = descendants.slice(0, DESCENDANTS_NAMED).map(nameOf).join(', ');
  const rest = descendants.length > DESCENDANTS_NAMED ? ', and more' : '';
  return `This also stops its ${countOf(descendants.length, 'descendant')}: ${names}${rest}.`;
}

/** Says what stopping a host does to the agents that it drives. */
export function hostStopWarning(drivenCount: number): string {
  return drivenCount === 0
    ? 'It is driving no agent.'
    : `${countOf(drivenCount, 'agent')} will be left with no driver.`;
}
