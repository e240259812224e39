/** Whether a message, or a driver without one, could help an agent. */

import type { Observation } from '../vocabulary';

/** A driver started without a message would find work: a turn to finish, or a held call to ask about. */
export function canResume({ abilities, driver, debt }: Observation): boolean {
  return abilities.includes('resume') && driver.kind !== 'alive' && debt !== null;
}
