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
