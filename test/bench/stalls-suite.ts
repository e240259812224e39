/** Runs inside the extension host, and measures its longest stall while it takes in a source. */

import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import type { HostTests } from '../editor/host/suite';
import { addSource, handBack, openView } from './in-host';
import { cpuMs } from './measure';

const QUIET_MS = 5000;
/** Of a core. The probe itself takes a few percent. */
const QUIET_SHARE = 0.12;

async function untilQuiet() {
  for (let before = cpuMs(); ; before = cpuMs()) {
    await sleep(QUIET_MS);
    if (cpuMs() - before < QUIET_SHARE * QUIET_MS) return;
  }
}

export const tests: HostTests = {
  async stalls() {
    await openView();
    await untilQuiet();
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    await addSource();
    await untilQuiet();
    delay.disable();
    await handBack({ stall: delay.max / 1e6 });
  },
};
