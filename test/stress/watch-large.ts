/** Reads a workspace once. Prints its agents' debts, the heap kept, and the share of the work done without yielding. */

import { Litany } from '../../src/harnesses/litany';
import { thisMachine } from '../../src/system/machine';

async function main() {
  const workspace = new Litany(thisMachine()).open(process.argv[2], null);
  const work = () => process.cpuUsage().user;
  const turns = [work()];
  const otherSource = setInterval(() => turns.push(work()), 1);
  const { changed } = await workspace.poller.poll({ pollId: 1, confirm: new Set() });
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
