import { setImmediate } from 'node:timers/promises';

/**
 * Lets many callers share one run of `read`, but never one that began before they called. Runs do
 * not overlap.
 */
export function sharedFresh<T>(read: () => T | Promise<T>): () => Promise<T> {
  let next: Promise<T> | null = null;
  let last: Promise<unknown> = Promise.resolve();
  const start = async (): Promise<T> => {
    await last;
    // Gathers the callers of this turn of the event loop.
    await setImmediate();
    next = null;
    return read();
  };
  return () => {
    if (!next) {
      next = start();
      last = next.catch(() => undefined);
    }
    return next;
  };
}

/** Runs `act` on each item, a few at a time. A failure is thrown once nothing is still running. */
export async function inParallel<T>(
  items: readonly T[],
  atOnce: number,
  act: (item: T) => Promise<void>,
): Promise<void> {
  const queue = items.values();
  const lane = async (): Promise<void> => {
    for (let next = queue.next(); !next.done; next = queue.next()) await act(next.value);
  };
  const failed = (
    await Promise.allSettled(Array.from({ length: Math.min(atOnce, items.length) }, lane))
  ).find((result) => result.status === 'rejected');
  if (failed) throw failed.reason;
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
  private readonly waiting: (() => void)[] = [];
  private readonly running = new Set<object>();
  private readonly recent = new Set<object>();

  constructor(private readonly limits: Limits) {}

  /** Waits for a turn, and returns the function that ends it. */
  acquire(): Promise<() => void> {
    return new Promise((resolve) => {
      this.waiting.push(() => resolve(this.begin()));
      this.admit();
    });
  }

  private begin(): () => void {
    const task = {};
    const makeRoom = (): void => {
      this.recent.delete(task);
      this.admit();
    };
    const timer = setTimeout(makeRoom, this.limits.slowMs);
    this.running.add(task);
    this.recent.add(task);
    return () => {
      clearTimeout(timer);
      this.running.delete(task);
      makeRoom();
    };
  }

  private admit(): void {
    const { atOnce, ceiling } = this.limits;
    if (this.recent.size < atOnce && this.running.size < ceiling) this.waiting.shift()?.();
  }
}
