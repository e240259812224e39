import type { Clock } from '../../src/system/clock';
import { LinuxLocks, runningKernel } from '../../src/system/locks/linux';

/** The kernel serves a table shorter than this in one read, during which no lock can change. */
const ONE_READ_BYTES = 3800;

/**
 * The real probe on the real lock table, except that all cursors of one reading share one copy of
 * it. Otherwise the locks of other workers can change it between any two reads, and on a busy
 * machine the probe then runs out of time and answers "unknown".
 */
export function steadyLocks(clock: Clock) {
  let copy: string | undefined;
  function openTable() {
    if (copy === undefined) {
      const cursor = runningKernel.openTable();
      copy = cursor.read(ONE_READ_BYTES);
      cursor.close();
      queueMicrotask(() => (copy = undefined));
    }
    if (copy.length >= ONE_READ_BYTES) return runningKernel.openTable();
    let rest = copy;
    const read = (bytes: number) => {
      const window = rest.slice(0, bytes);
      rest = rest.slice(bytes);
      return window;
    };
    return { read, close: () => undefined };
  }
  return new LinuxLocks({ ...runningKernel, openTable }, clock);
}
