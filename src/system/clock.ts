export interface Clock {
  /** In epoch milliseconds. */
  now(): number;
  /** Milliseconds from some start, unmoved when the clock is set. */
  elapsed(): number;
  sleep(milliseconds: number): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  sleep: (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds)),
};

const POLL_MS = 100;

/** The first truthy result of `attempt`, or null once the time is up. */
export async function pollUntil<T>(
  clock: Clock,
  timeoutMs: number,
  attempt: () => T,
): Promise<NonNullable<T> | null> {
  const deadline = clock.elapsed() + timeoutMs;
  while (clock.elapsed() < deadline) {
    const result = attempt();
    if (result) return result;
    await clock.sleep(POLL_MS);
  }
  return null;
}

/** A countdown runs in this many steps, and a stall of any length uses up only one. */
const STEPS = 20;

/**
 * A time-out that counts only time in which this thread was running. A plain timer fires as soon
 * as a suspended process resumes, before it has read the output that arrived meanwhile.
 */
export class Countdown {
  private timer: NodeJS.Timeout | undefined;
  private stepsLeft = STEPS;

  constructor(
    private readonly timeoutMs: number,
    private readonly expire: () => void,
  ) {}

  /** Starts it, or restarts it with the full time. */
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
