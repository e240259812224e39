import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { bundleOf } from '../support/bundle';
import { median, report } from './measure';

const MINUTES = Number(process.env.CHURN_MINUTES ?? 60);
const PERIOD_MINUTES = 5;
const SAMPLE_MS = 5000;

/** The engine's compilers fill the heap for a long while, and could hide a leak. A second watcher has them off. */
const WATCHERS = { 'As shipped': [], 'Compilers off': ['--no-opt', '--no-sparkplug'] };

function start(entry: string, args: string[], flags: string[] = []) {
  const child = spawn(process.execPath, [...flags, bundleOf(entry), ...args], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const stopped = once(child, 'exit');
  return {
    isRunning: () => child.exitCode === null,
    ask: () => child.stdin.write('\n'),
    line: async () => String((await once(child.stdout, 'data'))[0]).trim(),
    stop: () => (child.stdin.end(), stopped),
  };
}

export async function churn(folder: string) {
  const churner = start('test/bench/churner.ts', [folder]);
  const address = await churner.line();
  const watchers = Object.entries(WATCHERS).map(([label, flags]) => ({
    label,
    periods: [] as Record<string, number>[][],
    ...start('test/bench/churn-watcher.ts', [folder, address], flags),
  }));
  for (let elapsed = 0; elapsed < MINUTES * 60_000; elapsed += SAMPLE_MS) {
    await sleep(SAMPLE_MS);
    if (![churner, ...watchers].every(({ isRunning }) => isRunning()))
      throw new Error('The churn stopped.');
    for (const { ask, line, periods } of watchers) {
      ask();
      (periods[Math.floor(elapsed / (PERIOD_MINUTES * 60_000))] ??= []).push(
        JSON.parse(await line()),
      );
    }
  }
  for (const { stop } of [...watchers, churner]) await stop();

  for (const { label, periods } of watchers) {
    for (const name of Object.keys(periods[0][0])) {
      const medians = periods.map((samples) => median(samples.map((sample) => sample[name])));
      report(
        `${label}: ${name}, median of each ${PERIOD_MINUTES} minutes`,
        medians.map((value) => Number(value.toFixed(2))).join(', '),
      );
    }
  }
}
