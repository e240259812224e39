import type { Machine } from '../system/machine';

/** What a command runs in. */
export interface Terminal {
  machine: Machine;
  /** When the person ran it. */
  startedAt: number;
  print(text: string): void;
  warn(text: string): void;
}

export const EXIT = { ok: 0, attention: 1, error: 2 } as const;

export class UsageError extends Error {}
