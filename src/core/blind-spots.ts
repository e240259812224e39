import type { SourceStatus } from './vocabulary';

/** A sentence on why alarms in this source would go unseen, if they would. */
export function blindSpotOf({ problem, gap }: SourceStatus): string | null {
  return problem === null ? gap : `It cannot be read: ${problem}`;
}
