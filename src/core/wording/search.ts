/** What is said about a search. */

import { countOf, formatNumber } from './text';

export function searchProgress({ done, total }: { done: number; total: number }): string {
  return `Searched ${formatNumber(done)} of ${countOf(total, 'transcript')}…`;
}

export function noMatchIn(transcripts: number): string {
  return `No match in ${countOf(transcripts, 'transcript')}.`;
}

export function limitReached(limit: number): string {
  return `These are the newest ${formatNumber(limit)} matches. Search for more of the text to reach older ones.`;
}
