/** Reads the two ends of a log, plain or compressed, and leaves out the middle. */

import { statOf } from '../../system/files';
import type { JsonObject } from '../../system/json';
import type { Fold, Format, LogFile } from './format';
import {
  decodedPieces,
  linesBackwardsIn,
  linesBefore,
  linesFromStart,
  linesIn,
  parseRow,
  type DecodedPiece,
  type Line,
} from './lines';

/** A tail-first read stops after the line that crosses one of these. */
const HEAD_BYTES = 256 * 1024;
const TAIL_BYTES = 1024 * 1024;
/** A line counts for no more than this of the tail, so that one image does not hide the rest of its turn. */
const LONGEST_COUNTED_LINE = 64 * 1024;
/** No verdict can be given without a message, so the search for one goes this far back. */
const MESSAGE_SEARCH_MB = 16;
const MESSAGE_SEARCH_BYTES = MESSAGE_SEARCH_MB * 2 ** 20;

/** Of a compressed log, only as many lines are at hand as a tail-first read can ask for. */
export interface LogEnds {
  oldestFirst(): Iterable<Line>;
  /** A line begins at `floor`, and is the last that this gives. */
  newestFirst(floor?: number): Iterable<Line>;
}

/** Returns the ends of a log, or of its first `ceiling` bytes once decoded. */
export function endsOf({ path, compressed }: LogFile, ceiling = Infinity): LogEnds {
  if (compressed) {
    const steps = decodeEnds(path, ceiling);
    for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
  }
  return {
    oldestFirst: () => below(ceiling, linesFromStart(path)),
    newestFirst: (floor) => linesBefore(path, Math.min(ceiling, statOf(path)?.size ?? 0), floor),
  };
}

/** Decodes a compressed log and keeps its ends. It yields often, so that the caller can pause. */
export function* decodeEnds(path: string, ceiling = Infinity): Generator<void, LogEnds> {
  const head: DecodedPiece[] = [];
  const tail: DecodedPiece[] = [];
  for (const piece of decodedPieces(path)) {
    if (piece.start >= ceiling) break;
    if (piece.bytes.length > 0) {
      if (piece.start <= HEAD_BYTES) head.push(piece);
      tail.push(piece);
      while (piece.start - (tail[1]?.start ?? Infinity) > MESSAGE_SEARCH_BYTES) tail.shift();
    }
    yield;
  }
  return {
    *oldestFirst() {
      for (const piece of head) yield* below(ceiling, linesIn(piece));
    },
    *newestFirst(floor = 0) {
      for (const piece of tail.toReversed())
        for (const line of linesBackwardsIn(piece)) {
          if (line.start < floor) return;
          if (line.end <= ceiling) yield line;
        }
    },
  };
}

/**
 * Gives a fold the first rows and the newest turn, and returns the offset after the last whole
 * line. `parse` returns null for a line that is skipped.
 */
export function foldEnds<F extends Fold>(
  ends: LogEnds,
  format: Format<F>,
  fold: F,
  parse: (line: string) => JsonObject | null = rowOrNull,
): number {
  const { tailFirst, boilerplate } = format;
  const repeated = tailFirst?.repeated;
  const rowOf = (line: Line): JsonObject | null =>
    boilerplate?.test(line.opening) ? null : parse(line.text);
  let headEnd = 0;
  for (const line of ends.oldestFirst()) {
    headEnd = line.end;
    const row = rowOf(line);
    if (row) fold.take(row);
    if (headEnd > HEAD_BYTES || (row && !tailFirst?.needsMoreHead?.(fold))) break;
  }
  if (headEnd === 0) return 0;

  const isStart = tailFirst?.findStart();
  const newestFirst: JsonObject[] = [];
  let [tailStart, tailEnd] = [headEnd, headEnd];
  let [foundStart, foundMessage, hasTurn] = [false, false, false];
  let counted = 0;
  for (const line of ends.newestFirst(headEnd)) {
    const { start, end } = line;
    tailEnd = Math.max(end, tailEnd);
    const row: JsonObject | null =
      !hasTurn || repeated?.opening.test(line.opening) ? rowOf(line) : null;
    if (row) newestFirst.push(row);
    if (!hasTurn) {
      tailStart = start;
      foundStart = row !== null && (isStart?.(row) ?? false);
      foundMessage ||= row !== null && format.isMessage(row);
      counted += Math.min(end - start, LONGEST_COUNTED_LINE);
      const isAtLimit = tailEnd - start > MESSAGE_SEARCH_BYTES;
      hasTurn = foundStart || (foundMessage && (isAtLimit || counted > TAIL_BYTES));
      if (isAtLimit && !hasTurn)
        throw new Error(`its last ${MESSAGE_SEARCH_MB} MB hold no message`);
    }
    if (hasTurn && tailEnd - start >= (repeated?.withinBytes ?? 0)) break;
  }
  if (tailStart > headEnd) tailFirst?.skipped?.(fold, !foundStart);
  for (const row of newestFirst.reverse()) fold.take(row);
  return tailEnd;
}

function rowOrNull(line: string): JsonObject | null {
  const row = parseRow(line);
  return typeof row === 'string' ? null : row;
}

function* below(ceiling: number, lines: Iterable<Line>): Generator<Line> {
  for (const line of lines) {
    if (line.end > ceiling) return;
    yield line;
  }
}
