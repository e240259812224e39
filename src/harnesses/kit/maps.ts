import { isDeepStrictEqual } from 'node:util';

/** A set of values for each key. A key goes with its last value. */
export class MultiMap<K, V> {
  private readonly sets = new Map<K, Set<V>>();

  get(key: K): Iterable<V> {
    return this.sets.get(key) ?? [];
  }

  keys(): Iterable<K> {
    return this.sets.keys();
  }

  add(key: K, value: V): void {
    this.sets.set(key, (this.sets.get(key) ?? new Set<V>()).add(value));
  }

  delete(key: K, value: V): void {
    const values = this.sets.get(key);
    if (values?.delete(value) && values.size === 0) this.sets.delete(key);
  }
}

/** Returns the keys whose value differs between two maps, or is in only one. */
export function changedKeys<T>(
  before: ReadonlyMap<string, T>,
  after: ReadonlyMap<string, T>,
): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter(
    (key) => !isDeepStrictEqual(before.get(key), after.get(key)),
  );
}
