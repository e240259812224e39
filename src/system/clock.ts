export interface Clock {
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
