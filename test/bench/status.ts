import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { bundleOf } from '../support/bundle';
import { bigWorkspace } from '../support/big-workspace';
import { median, report } from './measure';

function timed(args: string[]) {
  const start = performance.now();
  const { status, stdout } = spawnSync(process.execPath, args, { maxBuffer: Infinity });
  if (status !== 0 && status !== 1) throw new Error(`${args.join(' ')} exited with ${status}.`);
  return { ms: performance.now() - start, stdout };
}

/** A new process each time, with the files in the page cache. Runs take turns, so that all share any noise. */
export async function status(folder: string) {
  const baseline = bundleOf('test/bench/baseline.ts');
  for (const count of [1000, 10_000]) {
    const { ws } = bigWorkspace(join(folder, `w${count}`), count, 10);
    const command = ['dist/cli.js', 'status', '--json', '--root', ws.path];
    const { agents } = JSON.parse(timed(command).stdout.toString());
    if (agents.length !== count || agents.filter(({ orphan }: any) => orphan).length !== 10)
      throw new Error('The verdicts are wrong.');
    const runs = Array.from({ length: 7 }, () => [
      timed([baseline, ws.path]).ms,
      timed(command).ms,
    ]);
    const [floor, ours] = [0, 1].map((column) => median(runs.map((run) => run[column])));
    report(
      `status, ${count} agents`,
      `${Math.round(ours)} ms; floor ${Math.round(floor)} ms; ${(ours / floor).toFixed(2)} × the floor`,
    );
    if (count > 1000) continue;
    const yog = median([0, 1, 2].map(() => timed([baseline, ws.path, 'yog']).ms));
    report(
      "yog's method, 1000 agents",
      `${Math.round(yog)} ms; status is ${(yog / ours).toFixed(1)} × faster`,
    );
  }
}
