/** What is said about a source. */

import type { Host, SourceStatus } from '../model/vocabulary';

/** A sentence on why alarms in this source would go unseen, if they would. */
export function blindSpotOf({ problem, gap }: SourceStatus): string | null {
  return problem === null ? gap : `It cannot be read: ${problem}`;
}

export function problemLabel({ problem, remote }: SourceStatus): string | null {
  if (problem === null) return null;
  return remote ? 'not connected' : 'cannot be read';
}

/** For a source whose file watch failed. */
export function pollingNote(failure: string | null): string | null {
  return failure === null ? null : `Polling for changes, because ${failure}.`;
}

export function describeHost({ pid, page, log }: Host): string {
  return `The host that Foundling started is process ${pid}${page === null ? '' : `, at ${page}`}. It keeps running until you end it. Its log is ${log}.`;
}
