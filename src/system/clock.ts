export interface Clock {
  now(): number;
  sleep(milliseconds: number): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds)),
};

const POLL_MS = 100;

/** The first truthy result of `attempt`, or null once the time is up. */
export async function pollUntil<T>(
  clock: Clock,
  timeoutMs: number,
  attempt: () => T,
): Promise<NonNullable<T> | null> {
  const deadline = clock.now() + timeoutMs;
  while (clock.now() < deadline) {
    const result = attempt();
    if (result) return result;
    await clock.sleep(POLL_MS);
  }
  return null;
}
