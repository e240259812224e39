/** Limits on how many tasks run at once. */

import { setImmediate } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';

/**
 * Lets many callers share one run of `read`, but never one that began before they called. Runs do
 * not overlap.
 */
export function sharedFresh<T>(read: () => T | Promise<T>): () => Promise<T> {
  const oneAtATime = pLimit(1);
  let next: Promise<T> | null = null;
  return () =>
    (next ??= oneAtATime(async () => {
      // Waits for the other callers of this turn of the event loop.
      await setImmediate();
      next = null;
      return read();
    }));
}

/**
 * Runs `act` on each item, `atOnce` at a time. After an error it starts no more, and throws once
 * nothing is still running.
 */
export async function inParallel<T>(
  items: readonly T[],
  atOnce: number,
  act: (item: T) => Promise<void>,
): Promise<void> {
  if (items.length === 0) return;
  const errors: unknown[] = [];
  await pLimit(atOnce).map(items, async (item) => {
    if (errors.length === 0) await act(item).catch((error: unknown) => errors.push(error));
  });
  if (errors.length > 0) throw errors[0];
}

export interface Limits {
  /** How many tasks run at once, not counting slow ones. */
  atOnce: number;
  /** A task is slow once it has run for this long. */
  slowMs: number;
  /** How many run at once, slow ones included. */
  ceiling: number;
}

/** Admits tasks a few at a time, in order. A slow one makes room, so that a hang starves no other. */
export class Limiter {
  private readonly all: LimitFunction;
  private readonly notYetSlow: LimitFunction;

  constructor(private readonly limits: Limits) {
    this.all = pLimit(limits.ceiling);
    this.notYetSlow = pLimit(limits.atOnce);
  }

  /** Waits for a turn, and returns the function that ends it. */
  async acquire(): Promise<() => void> {
    const release = await takeSlot(this.all);
    const makeRoom = await takeSlot(this.notYetSlow);
    const timer = setTimeout(makeRoom, this.limits.slowMs);
    return () => {
      clearTimeout(timer);
      makeRoom();
      release();
    };
  }
}

/** Waits for one of the slots of `limit`, and returns the function that frees it. */
function takeSlot(limit: LimitFunction): Promise<() => void> {
  return new Promise((taken) => void limit(() => new Promise<void>((free) => taken(free))));
}
