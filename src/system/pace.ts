import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 30;

/** Await the result throughout a long read: the same thread watches for deaths, and needs its turns. */
export function pacer(): () => Promise<void> {
  let sliceEnds = performance.now() + SLICE_MS;
  return async () => {
    if (performance.now() < sliceEnds) return;
    await setImmediate();
    sliceEnds = performance.now() + SLICE_MS;
  };
}
