/** Lists the files that an agent's edit calls named. Each harness says which calls those are. */

import { isAbsolute, resolve } from 'node:path';
import type { Changes, EditedFile } from '../../core/model/changes';
import { Refusal } from '../../core/model/harness';
import type { Agent } from '../../core/model/vocabulary';
import { errorMessage } from '../../system/errors';
import { statOf } from '../../system/files';
import type { JsonObject } from '../../system/json';
import { LineReader, decodedPieces, linesIn, parseRow } from './lines';

/** No system takes a longer path. */
const PATH_LENGTH = 4096;
/** A file has the first of these that any of its calls had. */
const STATUSES = ['edited', 'unanswered', 'failed'] as const;

/** Pairs edit calls with their results, and counts them for each file. */
export class Edits {
  readonly notes: string[] = [];
  /** The paths of each call that has no result yet, by its id. */
  readonly open = new Map<string, string[]>();
  private readonly counts = new Map<string, Record<EditedFile['status'], number>>();

  /** Relative paths are taken from `folder`, which a harness moves as the agent does. */
  constructor(public folder: string | null) {}

  /** Anything in `paths` that is no path is ignored. */
  called(id: string, paths: readonly unknown[]): void {
    const { folder } = this;
    const named = paths.flatMap((path) => {
      if (typeof path !== 'string' || path === '' || path.length > PATH_LENGTH) return [];
      return folder === null ? path : resolve(folder, path);
    });
    if (named.length > 0) this.open.set(id, [...new Set(named)]);
  }

  answered(id: string, failed: boolean): void {
    this.close(id, failed ? 'failed' : 'edited');
  }

  /** Forgets the calls so far, as when they turn out to be inherited. */
  clear(): void {
    this.open.clear();
    this.counts.clear();
  }

  /** Ends the reading. The files are in the order of their paths. */
  finish(placeOf: (path: string) => EditedFile['place']): Changes {
    for (const id of this.open.keys()) this.close(id, 'unanswered');
    const files = [...this.counts]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([path, counts]) => {
        const status = STATUSES.find((one) => counts[one] > 0) ?? 'failed';
        return { path, status, calls: counts[status], place: placeOf(path) };
      });
    return { kind: 'edits', files, notes: this.notes };
  }

  private close(id: string, status: EditedFile['status']): void {
    for (const path of this.open.get(id) ?? []) {
      const counts = this.counts.get(path) ?? { edited: 0, unanswered: 0, failed: 0 };
      counts[status]++;
      this.counts.set(path, counts);
    }
    this.open.delete(id);
  }
}

/** Gives `take` every row of a session's log, without a pause. */
export function editsInLog(
  { log, worktree }: Agent,
  take: (row: JsonObject, edits: Edits) => void,
): Changes {
  const edits = new Edits(worktree);
  if (log !== null && !statOf(log)) throw new Refusal(`Its log, ${log}, is gone.`);
  try {
    for (const line of log === null ? [] : linesOf(log)) {
      const row = parseRow(line);
      if (typeof row !== 'string') take(row, edits);
    }
  } catch (error) {
    edits.notes.push(
      `The list may be short, since its log cannot be read to the end: ${errorMessage(error)}.`,
    );
  }
  return edits.finish((path) => (isAbsolute(path) && statOf(path)?.isFile() ? 'here' : 'gone'));
}

function* linesOf(path: string): Generator<string> {
  if (!/\.zstd?$/.test(path))
    for (const lines of new LineReader({ path, compressed: false }).batches()) yield* lines;
  else for (const piece of decodedPieces(path)) for (const { text } of linesIn(piece)) yield text;
}
