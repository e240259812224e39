const POLL_MS = 500;

/** Resolves on Ctrl-C, or once the parent has gone: npm passes a signal only to its shell, which may just die of it. */
export function untilInterrupted(): Promise<void> {
  const parent = process.ppid;
  return new Promise((done) => {
    // The handlers stay, because npm may pass the signal on again.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => done());
    setInterval(() => process.ppid !== parent && done(), POLL_MS).unref();
  });
}
