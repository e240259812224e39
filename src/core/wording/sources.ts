/** What is said about a source, and about the monitor that watches it. */

import type { Host, SourceStatus } from '../model/vocabulary';
import { countOf, oneLine } from './text';

/** A sentence on why alarms in this source would go unseen, if they would. */
export function blindSpotOf({ problem, gap }: SourceStatus): string | null {
  return problem === null ? gap : `It is not watched: ${problem}`;
}

export function problemLabel({ problem, remote, harness }: SourceStatus): string | null {
  if (problem === null) return null;
  if (remote) return 'not connected';
  // No harness claims a folder that is empty or missing, so nothing has failed to read it.
  return harness === null ? 'not watched' : 'cannot be read';
}

/** Why a report or a search leaves a source out, to follow its location. */
export function leftOutBecause({ harness }: SourceStatus, problem: string): string {
  return `${harness === null ? 'is left out' : 'cannot be read'}: ${problem}`;
}

export function noSuchHarness(name: string, known: readonly string[]): string {
  return `there is no harness "${oneLine(name)}"; choose from ${known.join(', ')}`;
}

/** For a source whose file watch failed. */
export function pollingNote(failure: string | null): string | null {
  return failure === null ? null : `Polling for changes, because ${failure}.`;
}

export function describeHost({ pid, page, log }: Host): string {
  return `The host that Foundling started is process ${pid}${page === null ? '' : `, at ${page}`}. It keeps running until you end it. Its log is ${log}.`;
}

export const HIDDEN_DRIVERS =
  'its files keep changing with no driver in sight, as when drivers run outside this container';

export const HIDDEN_DRIVERS_GAP = `Nothing alarms here, because ${HIDDEN_DRIVERS}.`;

export function uncertainAgentsGap(count: number, why: string): string {
  return `${countOf(count, 'agent')} may have no driver, and cannot alarm: ${why}.`;
}

export const MONITOR_UNRESPONSIVE =
  'The monitor is not answering; a disk that it reads may be hanging.';

export function monitorStopped(reason: string): string {
  return `The monitor stopped (${oneLine(reason)}) and is restarting.`;
}
