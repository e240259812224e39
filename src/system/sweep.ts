/** Visits the keys of a map or set a few at a time, round and round: the safety net under events. */
export class Sweep {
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
