import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 30;

/** Await the result throughout a long read: the same thread watches for deaths, and needs its turns. */
export function pacer(): () => Promise<void> {
  let sliceEnds = performance.now() + SLICE_MS;
  return async () => {
    if (performance.now() < sliceEnds) return;
    await setImmediate();
    sliceEnds = performance.now() + SLICE_MS;
  };
}

/** Visits the keys of a map or set a few at a time, round and round: the safety net under events. */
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
