import type { Machine } from '../system/machine';

/** The surroundings of a command: the machine, its output and its input. */
export interface Terminal {
  machine: Machine;
  /** When the command was started, in epoch milliseconds. */
  startedAt: number;
  /** The width of the terminal that output goes to. Output to a file or a pipe has none. */
  columns?: number;
  print(text: string): void;
  warn(text: string): void;
  /** Shows one line of progress until the next call or output, or with null removes it. Only a terminal has this. */
  progress?(text: string | null): void;
  /** Aborted once nobody reads the output, as after `head`. */
  closed?: AbortSignal;
  /** From now on, writes the machine's log with the warnings. */
  showLog(): void;
  /** Standard input, for a command that takes all of it. */
  input(): AsyncIterable<Buffer>;
  /** Reads one line of input. Null where there is no terminal. */
  ask: ((prompt: string) => Promise<string>) | null;
}

export const EXIT = { ok: 0, attention: 1, error: 2 } as const;

export class UsageError extends Error {}
