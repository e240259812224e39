/** What one message costs after many others have been sent. */

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { revive } from '../../src/core/revive/send';
import { lockHolder } from '../support/lock-holder';
import { openFleet } from '../support/open-fleet';
import { fillJournal } from '../support/past-sends';
import { bigWorkspace } from '../support/big-workspace';
import { cpuTimeOf, median, report, until } from './measure';

const SENDS = 31;

const unexpected = () => Promise.reject(new Error('Unexpected question.'));
const PROMPTER = { confirmAttached: unexpected, choose: unexpected, waitFor: () => undefined };

export async function sends(folder: string) {
  const { ws, ids } = bigWorkspace(join(folder, 'orchard'), 10, 1);
  const driver = await lockHolder(ws.agent(ids[0]).inbox);
  const homes = [];
  for (const earlier of [0, 2000]) {
    const home = join(folder, `home-${earlier}`);
    mkdirSync(join(home, 'bin'), { recursive: true });
    writeFileSync(join(home, 'bin/litany'), '#!/bin/sh\n', { mode: 0o755 });
    fillJournal({ HOME: home }, earlier);
    const open = openFleet(home, { roots: [ws.path], trusted: true });
    await until(() => open.mirror.driven.size === 1);
    homes.push({ ...open, earlier, costs: [] as number[] });
  }
  // They take turns, so that neither gains from the other having warmed the code up.
  for (let sent = 0; sent < SENDS; sent++)
    for (const { fleet, costs } of homes) {
      const request = {
        source: ws.path,
        id: ids[0],
        text: `Message ${sent}.`,
        isPlainMessage: true,
      };
      const cost = await cpuTimeOf(async () => {
        const outcome = await revive(fleet, request, PROMPTER);
        if (outcome.reason !== 'sent') throw new Error(JSON.stringify(outcome));
      });
      costs.push(cost);
    }
  for (const { earlier, costs, close } of homes) {
    report(
      `A send beside ${earlier} receipts and journals`,
      `${median(costs).toFixed(1)} ms of CPU`,
    );
    close();
  }
  driver.kill();
}
