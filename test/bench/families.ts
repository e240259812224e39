/** What it costs the mirror to keep agents nested and in order. */

import { descendantsOf, membersOf } from '../../src/core/model/family';
import type { Agent } from '../../src/core/model/vocabulary';
import { FleetMirror } from '../../src/core/monitor/mirror';
import { openFleet } from '../support/open-fleet';
import { bigWorkspace } from './big-workspace';
import { cpuTimeOf, median, report, until } from './measure';

const COUNT = 5000;
const BIRTHS = 21;

/** The parent of the agent with each number, in families of each shape. */
const SHAPES: Record<string, (index: number) => number | null> = {
  'with no children': () => null,
  'in pairs': (index) => (index % 2 ? index - 1 : null),
  'under one parent': (index) => (index > 0 ? 0 : null),
  'each the child of the last': (index) => (index > 0 ? index - 1 : null),
};

export async function families(folder: string) {
  const { ws } = bigWorkspace(`${folder}/orchard`, 1);
  const model = openFleet(folder, { roots: [ws.path] });
  await until(() => model.mirror.ready);
  model.close();
  const [first] = model.mirror.agents();
  for (const [shape, parentOf] of Object.entries(SHAPES)) {
    const agents = Array.from({ length: COUNT + BIRTHS }, (_, index) => ({
      ...first,
      id: `${index}`,
      key: `${ws.path}#${index}`,
      parent: parentOf(index)?.toString() ?? null,
      changedAt: (index * 7919) % COUNT,
    }));
    const mirror = new FleetMirror();
    const add = (changed: Agent[]) => {
      mirror.apply({ sources: [...model.mirror.sources], changed, removed: [], complete: true });
      return mirror.families(ws.path);
    };
    const all = await cpuTimeOf(() => [...membersOf(add(agents.slice(0, COUNT)))]);
    const births = [];
    for (const agent of agents.slice(COUNT)) births.push(await cpuTimeOf(() => add([agent])));
    const descendants = await cpuTimeOf(() => descendantsOf('0', agents));
    report(
      `${COUNT} agents ${shape}, ms of CPU`,
      `all ${all.toFixed(0)}; one birth ${median(births).toFixed(1)}; descendants ${descendants.toFixed(1)}`,
    );
  }
}
