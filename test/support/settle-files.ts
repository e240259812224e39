import { setTimeout as sleep } from 'node:timers/promises';
import { CLOCK_TICK_MS } from '../../src/system/files';

/** Waits until what was just written is no longer taken for a change still under way. */
export const settleFiles = () => sleep(2 * CLOCK_TICK_MS);
