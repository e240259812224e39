/** A stall of any length uses up only one of these parts of the time. */
const STEPS = 20;

/**
 * A time-out that counts only time in which this thread was running. A plain timer fires as soon
 * as we are continued after a stop, before the answer that came meanwhile has been read.
 */
export class Countdown {
  private timer: NodeJS.Timeout | undefined;
  private stepsLeft = STEPS;

  constructor(
    private readonly timeoutMs: number,
    private readonly expire: () => void,
  ) {}

  /** Starts it, or gives it its whole time again. */
  start(): void {
    this.stepsLeft = STEPS;
    this.timer ??= this.step();
  }

  cancel(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private step(): NodeJS.Timeout {
    return setTimeout(() => {
      this.timer = --this.stepsLeft > 0 ? this.step() : undefined;
      if (!this.timer) this.expire();
    }, this.timeoutMs / STEPS);
  }
}
