import { execFileSync } from 'node:child_process';
import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { bundleOf } from '../support/bundle';
import { rawFrame } from '../support/frames';
import { installDsh } from '../support/install-dsh';
import { openFleet } from '../support/open-fleet';
import { bytesRead } from '../support/usage';
import { heapMegabytes, report, until } from './measure';

export async function dsh(folder: string) {
  const home = join(folder, 'home');
  const big = JSON.parse(
    execFileSync((await installDsh()).node, [bundleOf('test/bench/dsh-home.ts'), home], {
      encoding: 'utf8',
    }),
  );
  const heapBefore = heapMegabytes();
  const start = performance.now();
  const { mirror, fleet, close } = openFleet(folder, { roots: [home] });
  const shown = (name: string) => [...mirror.agents()].find((agent) => agent.name === name);
  const since = () => `${((performance.now() - start) / 1000).toFixed(2)} s`;

  await until(() =>
    Array.from({ length: 20 }, (_, index) => index).every(
      (index) => index === 3 || shown(`session-${index}`),
    ),
  );
  report('The 20 newest of 500 dsh logs, less the big one, shown after', since());
  await until(() => [...mirror.agents()].length >= 499);
  report('499 shown after', since());
  const heapWithout = heapMegabytes();
  await until(() => shown('session-3') !== undefined);
  report(
    `The big one (${Math.round(statSync(big.path).size / 2 ** 20)} MB on disk) shown after`,
    since(),
  );
  report(
    'Heap',
    `${(heapWithout - heapBefore).toFixed(1)} MB for 499 logs, ${(heapMegabytes() - heapWithout).toFixed(1)} MB more for the rest of the big one`,
  );

  const frame = rawFrame(
    Buffer.from(
      `${JSON.stringify({ type: 'session/title', seq: big.seq, time: 1, data: { title: 'renamed' } })}\n`,
    ),
  );
  const before = bytesRead();
  const agent = shown('session-3')!;
  appendFileSync(big.path, frame);
  if ((await fleet.recheck(agent))?.name !== 'renamed') throw new Error('The append was not seen.');
  report(
    `An append of ${frame.length} bytes to it`,
    `${bytesRead() - before} bytes read in all, the lock and process tables included`,
  );
  close();
}
