/** Spreads long work over time, so that it holds up nothing else. */

import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 30;

/**
 * Returns a function to await throughout a long read. It yields to the event loop every 30 ms,
 * since the same thread watches for deaths.
 */
export function pacer(): () => Promise<void> {
  let sliceEnds = performance.now() + SLICE_MS;
  return async () => {
    if (performance.now() < sliceEnds) return;
    await setImmediate();
    sliceEnds = performance.now() + SLICE_MS;
  };
}

/** Visits the keys of a map or set a few at a time, in a cycle, to catch changes that raised no event. */
export class RoundRobin {
  private cursor: Iterator<string, undefined> | null = null;

  constructor(
    private readonly keyed: ReadonlyMap<string, unknown> | ReadonlySet<string>,
    private readonly keysPerTurn: number,
  ) {}

  next(): string[] {
    const keys: string[] = [];
    this.cursor ??= this.keyed.keys();
    while (this.cursor && keys.length < this.keysPerTurn) {
      const { value } = this.cursor.next();
      if (value === undefined) this.cursor = null;
      else keys.push(value);
    }
    return keys;
  }
}
