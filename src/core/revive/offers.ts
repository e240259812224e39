/** What a view should offer to do with an agent now. */

import { RESUME, STOP, type Action } from '../model/actions';
import { isActive, type Family } from '../model/family';
import type { Agent } from '../model/vocabulary';
import { canResume } from './eligibility';

/** Whether to offer a revival. It is offered even before a message can help, as the step after the remedy. */
export function offersRevival({ orphan, cause, wait, fault }: Agent): boolean {
  if (cause === 'conflict') return false;
  return orphan !== null || wait?.kind === 'pause' || (cause !== null && !fault?.evenIfDriven);
}

/** Returns the agent's actions, without a resume that would find no work or a stop that would find no driver. */
export function availableActions(family: Family): Action[] {
  return family.agent.actions.filter(({ id }) => {
    if (id === RESUME.id) return canResume(family.agent);
    return id !== STOP.id || isActive(family);
  });
}
