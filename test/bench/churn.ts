import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { bundleOf } from '../support/bundle';
import { median, report } from './measure';

const MINUTES = Number(process.env.CHURN_MINUTES ?? 30);
const PERIOD_MINUTES = 5;
const SAMPLE_MS = 5000;

function start(entry: string, ...args: string[]) {
  const child = spawn(process.execPath, [bundleOf(entry), ...args], {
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
  const churner = start('test/bench/churner.ts', folder);
  const watcher = start('test/bench/churn-watcher.ts', folder, await churner.line());
  const periods: Record<string, number>[][] = [];
  for (let elapsed = 0; elapsed < MINUTES * 60_000; elapsed += SAMPLE_MS) {
    await sleep(SAMPLE_MS);
    if (!churner.isRunning() || !watcher.isRunning()) throw new Error('The churn stopped.');
    watcher.ask();
    const period = (periods[Math.floor(elapsed / (PERIOD_MINUTES * 60_000))] ??= []);
    period.push(JSON.parse(await watcher.line()));
  }
  await watcher.stop();
  await churner.stop();

  for (const name of Object.keys(periods[0][0])) {
    const medians = periods.map((samples) => median(samples.map((sample) => sample[name])));
    report(
      `${name}, median of each ${PERIOD_MINUTES} minutes`,
      medians.map((value) => Number(value.toFixed(2))).join(', '),
    );
  }
}
