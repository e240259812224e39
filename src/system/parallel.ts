/** Runs `act` on each item, a few at a time. A failure is thrown once nothing is still running. */
export async function inParallel<T>(
  items: readonly T[],
  atOnce: number,
  act: (item: T) => Promise<void>,
): Promise<void> {
  const queue = items.values();
  const lane = async (): Promise<void> => {
    for (let next = queue.next(); !next.done; next = queue.next()) await act(next.value);
  };
  const failed = (
    await Promise.allSettled(Array.from({ length: Math.min(atOnce, items.length) }, lane))
  ).find((result) => result.status === 'rejected');
  if (failed) throw failed.reason;
}
