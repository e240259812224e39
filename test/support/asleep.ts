import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ifReadable } from '../../src/system/files';

/**
 * Waits until a process that a test started is blocked or gone. Until then it may be in the middle
 * of `exec`, when Linux shows it with no arguments and no environment.
 */
export async function untilAsleep(pid: number) {
  const isBusy = () =>
    /\) [RD] [^)]*$/.test(ifReadable(() => readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? '');
  while (isBusy()) await sleep(2);
}
