/** What an agent changed: a diff where its harness keeps one, and otherwise what its edit calls named. */

export type Changes = { notes: string[] } & (
  { kind: 'diff'; files: DiffedFile[] } | { kind: 'edits'; files: EditedFile[] }
);

export interface ChangesRequest {
  /** Read both sides of each diffed file too. */
  withTexts: boolean;
}

export interface DiffedFile {
  /** Relative to the agent's worktree. */
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** Its earlier path, if it was renamed. */
  from: string | null;
  /** The worktree has a change to it that the branch does not. */
  uncommitted: boolean;
  /** A side is null where the file does not exist, and a sentence where it cannot be shown as text. */
  texts?: { before: string | null; after: string | null };
}

export interface EditedFile {
  /** Absolute, if it is on this machine and the agent's folder is known. */
  path: string;
  /** `edited` if any call that named it succeeded, else `unanswered` if any has no result. */
  status: 'edited' | 'unanswered' | 'failed';
  /** How many calls had that status. */
  calls: number;
  place: 'here' | 'gone' | 'server';
}
