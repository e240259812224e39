/** Runs `action` soon after each request, and at most once per `gapMs` however many arrive. */
export class Throttle {
  private timer: NodeJS.Timeout | undefined;
  private later: NodeJS.Timeout | undefined;
  private lastRun = -Infinity;

  constructor(
    private readonly gapMs: number,
    private readonly action: () => void,
  ) {}

  request(): void {
    this.timer ??= setTimeout(
      () => {
        this.timer = undefined;
        this.lastRun = performance.now();
        this.action();
      },
      Math.max(0, this.lastRun + this.gapMs - performance.now()),
    );
  }

  /** Requests a run after a delay, for text that changes with time. Each call replaces the last. */
  requestIn(milliseconds: number): void {
    clearTimeout(this.later);
    this.later = setTimeout(() => this.request(), milliseconds);
  }

  dispose(): void {
    clearTimeout(this.later);
    clearTimeout(this.timer);
  }
}

/** Returns the milliseconds after which the ages and countdowns on screen need redrawing. */
export function redrawIntervalOf(hasCountdown: boolean): number {
  return hasCountdown ? 1000 : 20_000;
}
