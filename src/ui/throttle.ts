/** Runs `action` soon after each request, and at most once per `gapMs` however many arrive. */
export class Throttle {
  private timer: NodeJS.Timeout | undefined;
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

  dispose(): void {
    clearTimeout(this.timer);
  }
}
