/** Reads a workspace once. Prints its agents' debts, the heap kept, and the share of the work done without yielding. */

import { Workspace } from '../../src/harnesses/litany/workspace';
import { thisMachine } from '../../src/system/machine';

async function main() {
  const workspace = new Workspace(process.argv[2], thisMachine(), null);
  const work = () => process.cpuUsage().user;
  const turns = [work()];
  const otherSource = setInterval(() => turns.push(work()), 1);
  const { changed } = await workspace.poll({ pollId: 1, confirm: new Set() });
  clearInterval(otherSource);
  turns.push(work());
  const slices = turns.slice(1).map((turn, index) => turn - turns[index]);
  const longestShare = slices.reduce((a, b) => Math.max(a, b)) / (work() - turns[0]);
  globalThis.gc!();
  const debts = changed.map(({ debt, fault }) => fault?.cause ?? debt?.shape);
  const keptMb = process.memoryUsage().heapUsed / 2 ** 20;
  console.log(JSON.stringify({ debts, keptMb, longestShare }));
  workspace.close();
}

void main();
