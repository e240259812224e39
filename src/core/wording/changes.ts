import type { Changes, DiffedFile, EditedFile } from '../model/changes';
import { countOf, escapeCharacter, joinParts } from './text';

const PLACES = { here: null, gone: 'gone', server: 'on the server' };

export const ONLY_EDIT_CALLS =
  'Only edit calls count, so a file that a command changed is not listed.';

export function changesTitle(name: string): string {
  return `What ${name} changed`;
}

export function noChanges(name: string, { kind }: Changes): string {
  return kind === 'diff'
    ? `${name} has changed no file since its fork.`
    : `No edit call of ${name} names a file. ${ONLY_EDIT_CALLS}`;
}

export function describeEdits({ status, calls, place }: EditedFile): string {
  const what = {
    edited: countOf(calls, 'edit'),
    unanswered: `${countOf(calls, 'call')} with no result`,
    failed: countOf(calls, 'failed call'),
  };
  return joinParts([what[status], PLACES[place]]);
}

export function describeDiff({ status, from, uncommitted }: DiffedFile): string {
  return joinParts([
    from === null ? status : `renamed from ${visiblePath(from)}`,
    uncommitted && 'uncommitted',
  ]);
}

/** Null if it can be opened. */
export function whyUnopenable({ path, place }: EditedFile): string | null {
  if (place === 'here') return null;
  return `${visiblePath(path)} ${place === 'gone' ? 'is gone' : 'is on the server, so it cannot be opened here'}.`;
}

/** A path on one line. What cannot be printed is spelled out, since dropping it would name another file. */
export function visiblePath(path: string): string {
  return path.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, escapeCharacter);
}
