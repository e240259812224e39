import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { TreeNodes, type TreeNode } from '../../src/ui/tree/nodes';
import { bundleOf } from '../support/bundle';
import { openFleet } from '../support/open-fleet';
import { heapMegabytes, inotifyWatches, median, report } from './measure';

const MINUTES = Number(process.env.CHURN_MINUTES ?? 30);
const SAMPLE_MS = 10_000;

/** The fleet, its mirror and the tree's model, in this process, so that the heap can be collected and weighed. */
export async function churn(folder: string) {
  const churner = spawn(process.execPath, [bundleOf('test/bench/churner.ts'), folder], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const address = String((await once(churner.stdout, 'data'))[0]).trim();
  const remotes = [{ harness: 'iterate', address, token: 'token', login: null, projects: [] }];
  const { mirror, close } = openFleet(folder, { roots: [folder], remotes });
  const nodes = new TreeNodes(mirror, () => ({ now: Date.now(), quietMinutes: 30, folders: [] }));
  const unfold = (parent?: TreeNode): void => nodes.childrenOf(parent).forEach(unfold);
  let updates = 0;
  mirror.onChange(() => (updates++, nodes.reconcile(), unfold()));

  const samples: Record<string, number>[] = [];
  while (samples.length * SAMPLE_MS < MINUTES * 60_000) {
    await sleep(SAMPLE_MS);
    if (churner.exitCode !== null) throw new Error('The churn stopped.');
    samples.push({
      'heap (MB)': heapMegabytes(),
      descriptors: readdirSync('/proc/self/fd').length,
      watches: inotifyWatches(),
      children:
        readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').split(' ').length - 1,
      agents: [...mirror.agents()].length,
    });
  }
  close();
  churner.stdin.end();
  await once(churner, 'exit');

  const sixth = Math.ceil(samples.length / 6);
  report(`Updates in ${MINUTES} minutes`, String(updates));
  for (const name of Object.keys(samples[0])) {
    const medians = [0, 1, 2, 3, 4, 5].map((part) =>
      median(samples.slice(part * sixth, (part + 1) * sixth).map((sample) => sample[name])),
    );
    report(
      `${name}, median of each sixth`,
      medians.map((value) => Number(value?.toFixed(1))).join(', '),
    );
  }
}
