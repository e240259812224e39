/** Whether a death and a new entry reach the screen as soon among 10,000 agents as among 10. */

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchEditor } from '../editor/support/editor';
import { lockHolder } from '../support/lock-holder';
import { usageOf } from '../support/stand-ins/litany/workspace';
import { bigWorkspace } from '../support/big-workspace';
import { median, recordAppearances, report, spread, until } from './measure';

const ROUNDS = 15;

async function latencies(folder: string, count: number) {
  const { ws, ids } = bigWorkspace(join(folder, `w${count}`), count, 1);
  const agent = ws.agent(ids[0]);
  let driver = await lockHolder(agent.inbox);
  const editor = await launchEditor({
    settings: { 'foundling.roots': [ws.path], 'foundling.notifications': false },
  });
  try {
    const window = await editor.openWindow();
    await window.openView();
    await until(async () => (await window.row('agent-0'))?.badge === '●');
    await sleep(10_000);
    const banners = await recordAppearances(window, 'has no driver');
    const rows = await recordAppearances(window, 'working · 44%');
    const [kills, entries]: number[][] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      // Each round falls at another point of the polling cycle.
      await sleep(2100 + round * 33);
      const killedAt = Date.now();
      driver.kill('SIGKILL');
      await until(() => banners.length > round);
      kills.push(banners[round] - killedAt);
      driver = await lockHolder(agent.inbox);
      await until(async () => !(await window.row(/no driver/)));
    }
    for (let round = 0; round < ROUNDS; round++) {
      agent.reply({ usage: usageOf(22_000) });
      await sleep(1200 + round * 33);
      const writtenAt = Date.now();
      agent.entry('big-4', 'json', JSON.stringify({ content: [], usage: usageOf(88_000) }));
      await until(() => rows.length > round);
      entries.push(rows[round] - writtenAt);
    }
    report(`Kill to banner, ${count} agents (ms)`, spread(kills));
    report(`Entry to row, ${count} agents (ms)`, spread(entries));
    return [median(kills), median(entries)];
  } finally {
    driver.kill();
    await editor.close();
  }
}

export async function scale(folder: string) {
  const [few, many] = [await latencies(folder, 10), await latencies(folder, 10_000)];
  report(
    'At 10,000 against 10',
    `kill ${(many[0] / few[0]).toFixed(2)} ×, entry ${(many[1] / few[1]).toFixed(2)} ×`,
  );
}
