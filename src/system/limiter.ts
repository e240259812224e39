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
