import type { Machine } from '../system/machine';

/** What a command runs in. */
export interface Terminal {
  machine: Machine;
  /** When the person ran it. */
  startedAt: number;
  print(text: string): void;
  warn(text: string): void;
  /** From now on, writes the machine's log with the warnings. */
  showLog(): void;
  /** Null where there is no terminal to answer at. */
  ask: ((prompt: string) => Promise<string>) | null;
}

export const EXIT = { ok: 0, attention: 1, error: 2 } as const;

export class UsageError extends Error {}
