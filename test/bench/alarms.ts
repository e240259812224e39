/** How soon a death shows in a real editor, and whether health ever looks like one. */

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { installStandIn } from '../../src/demo/install';
import { endStandIns } from '../../src/demo/litany/processes';
import { launchEditor } from '../editor/support/editor';
import type { EditorWindow } from '../editor/support/window';
import { standInBundle } from '../support/bundle';
import { driverOf, killDriver, longTool, message } from '../support/drivers';
import { answered } from '../support/litany';
import { Workspace, type Agent } from '../support/stand-ins/litany/workspace';
import { recordAppearances, report, spread, until } from './measure';

const KILLS = 10;
const SENDS = 200;

export async function alarms(folder: string) {
  const ws = Workspace.create(join(folder, 'orchard'));
  const engine = installStandIn(join(folder, 'bin'), standInBundle());
  const agent = answered(ws, 'birch');
  const editor = await launchEditor({
    settings: { 'foundling.roots': [ws.path], 'foundling.notifications': false },
  });
  try {
    const window = await editor.openWindow();
    await window.openView();
    const banners = await recordAppearances(window, 'has no driver');

    for (let send = 0; send < SENDS; send++) {
      const entries = agent.transcript.entries().length;
      await message(engine, agent, [{ kind: 'answer', ms: (send * 37) % 150, text: 'Done.' }]);
      await until(() => agent.transcript.entries().length === entries + 2);
      // Some sends land in the flicker after an answer, and some on an agent at rest.
      await sleep((send * 53) % 300);
    }
    await sleep(4000);
    report(`Banners raised by ${SENDS} healthy sends`, String(banners.length));

    for (const [label, quietMs] of [
      ['had been quiet', 2500],
      ['had just written', 0],
    ] as const) {
      const times = [];
      for (let kill = 0; kill < KILLS; kill++) {
        times.push(
          await killToBanner(engine, agent, window, banners, quietMs && quietMs + kill * 47),
        );
      }
      report(`Kill to banner, agent that ${label} (ms)`, spread(times));
    }
  } finally {
    await endStandIns(ws.path);
    await editor.close();
  }
}

async function killToBanner(
  engine: string,
  agent: Agent,
  window: EditorWindow,
  banners: number[],
  quietMs: number,
) {
  await message(engine, agent, [{ ...longTool(), ms: 1500 }]);
  await until(async () => driverOf(agent) !== undefined && !(await window.row(/no driver/)));
  await until(
    () =>
      agent.transcript.entries().at(-2)!.file.endsWith('.md') &&
      agent.transcript.unansweredCalls().length > 0,
  );
  await sleep(quietMs);
  const seen = banners.length;
  const killedAt = Date.now();
  killDriver(agent);
  await until(() => banners.length > seen);
  return banners[seen] - killedAt;
}
