/** What a harness tells the kit about its logs. `docs/adding-a-harness.md` is the guide to it. */

import type { JsonObject } from '../../system/json';

/** A file with one JSON object, called a row, on each line. */
export interface LogFile {
  path: string;
  /** It is one or more zstd frames. */
  compressed: boolean;
}

/** Sums a log up, one row at a time. Its size must not grow with the log's. */
export interface Fold {
  /** The session's id, if the log has given it. Until then the format's `idOf` is used. */
  readonly id?: string | null;
  /** The session that this one is a subagent of. */
  readonly parentId?: string | null;
  /** The time of the newest row, in epoch milliseconds, or 0. */
  readonly changedAt: number;
  /** Throws if the log cannot be trusted from this row on, which makes the session unreadable. */
  take(row: JsonObject): void;
  /** Called whenever the end of the log is reached, and may throw as `take` does. */
  reachedEnd?(file: { firstFrameIsOneLine: boolean }): void;
}

/** How a harness's logs are listed and folded. */
export interface Format<F extends Fold> {
  /** Tells what a name below the root is: a session, a folder to look into, or neither. */
  classify(entry: FolderEntry): 'session' | 'folder' | null;
  /** The id that a session's path gives it. */
  idOf(path: string): string;
  /** The logs of a session that is a folder, the preferred one first. Without this, a session is one file. */
  logsIn?(folder: string): LogFile[];
  /** Spares loading the decoder, which costs memory and time. */
  neverCompressed?: true;
  /** The folders in which a session's subagents appear. They are checked whenever the session is. */
  subagentFolders?(path: string): string[];
  /** Ranks the paths that hold one session. The first number that differs decides, and the higher wins. */
  rank?(session: { path: string; id: string; file: LogFile | null; fold: F }): number[];
  /** `file` is null for a session that has no log yet. */
  createFold(file: LogFile | null): F;
  /** Whether a row is a message of the conversation. Pages of the transcript are measured in these. */
  isMessage(row: JsonObject): boolean;
  /** A line that is not a JSON object is skipped, or else is fatal, with the sentence that this returns. */
  badLines: 'skip' | { fatal(fold: F, problem: string): string };
  /** Matches the first 200 bytes of a line that the fold has no use for, such as a system prompt. It is not parsed. */
  boilerplate?: RegExp;
  /** Set where a verdict needs only the start of a log and its newest turn. */
  tailFirst?: TailFirst<F>;
}

export interface FolderEntry {
  name: string;
  /** 1 for an entry of the root. */
  depth: number;
}

/** How the middle of a log is left unread. That of a compressed log is decoded, but not parsed. */
export interface TailFirst<F extends Fold> {
  /** Whether the fold needs another row from the start of the log. Without this it gets only the first. */
  needsMoreHead?(fold: F): boolean;
  /** Rows that the fold needs although they may lie before the newest turn, such as a title that is kept near the end. */
  repeated?: { opening: RegExp; withinBytes: number };
  /** Returns a test that is given rows, newest first, and is true for the oldest one that the fold needs. */
  findStart(): (row: JsonObject) => boolean;
  /** Tells the fold that rows were left out. With `midTurn`, the limit was reached before the start. */
  skipped?(fold: F, midTurn: boolean): void;
}
