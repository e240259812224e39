/** Runs inside the extension host, and measures it before and after it is given a source. */

import { writeFileSync } from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { HostTests } from '../editor/host/suite';
import { cpuMs, inotifyWatches } from './measure';

/** The engine gives memory back, once, up to a minute after a burst of work. */
const SETTLE_MS = 60_000;
const IDLE_MS = 90_000;

async function usage(milliseconds: number) {
  const before = cpuMs();
  await sleep(milliseconds);
  return {
    cpu: (100 * (cpuMs() - before)) / milliseconds,
    megabytes: process.memoryUsage.rss() / 2 ** 20,
    watches: inotifyWatches(),
  };
}

export const tests: HostTests = {
  async idle() {
    await vscode.extensions.getExtension('foundling.foundling')!.activate();
    await vscode.commands.executeCommand('foundling.agents.focus');
    await sleep(SETTLE_MS);
    const empty = await usage(IDLE_MS / 3);
    const stalls = monitorEventLoopDelay({ resolution: 1 });
    stalls.enable();
    await vscode.workspace
      .getConfiguration('foundling')
      .update('roots', [process.env.BENCH_ROOT], true);
    await sleep(SETTLE_MS);
    // The probe itself costs CPU, so it is off while that is measured.
    stalls.disable();
    const full = await usage(IDLE_MS);
    await vscode.commands.executeCommand('foundling.showDiagnostics');
    const diagnostics = vscode.window.activeTextEditor?.document.getText();
    writeFileSync(
      process.env.BENCH_RESULT!,
      JSON.stringify({ empty, full, stall: stalls.max / 1e6, diagnostics }),
    );
  },
};
