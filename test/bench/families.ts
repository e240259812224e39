/** What it costs the mirror to keep agents nested and in order. */

import { descendantsOf, membersOf } from '../../src/core/model/family';
import type { Agent } from '../../src/core/model/vocabulary';
import { FleetMirror } from '../../src/core/monitor/mirror';
import { rawFrame } from '../support/frames';
import { openFleet } from '../support/open-fleet';
import { SessionWriter } from '../support/stand-ins/dsh/writer';
import { bigWorkspace } from '../support/big-workspace';
import { cpuTimeOf, median, report, until } from './measure';

const RUNS = 7;
const COUNT = 5000;
const BIRTHS = 21;
const DEPTH = 1000;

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
    const [all, births]: number[][] = [[], []];
    for (let run = 0; run < RUNS; run++) {
      const mirror = new FleetMirror();
      const add = (changed: Agent[]) => {
        mirror.apply({ sources: [...model.mirror.sources], changed, removed: [], complete: true });
        return mirror.families(ws.path);
      };
      all.push(await cpuTimeOf(() => [...membersOf(add(agents.slice(0, COUNT)))]));
      for (const agent of agents.slice(COUNT)) births.push(await cpuTimeOf(() => add([agent])));
    }
    const descendants = await cpuTimeOf(() => descendantsOf('0', agents));
    report(
      `${COUNT} agents ${shape}, ms of CPU`,
      `all ${median(all).toFixed(0)}; one birth ${median(births).toFixed(1)}; descendants ${descendants.toFixed(1)}`,
    );
  }
  await nestedSessions(`${folder}/home`);
}

/** Real dsh logs, each a child of the last, from opening their home until all are nested. */
async function nestedSessions(home: string) {
  let header = {};
  for (let level = 0; level < DEPTH; level++) {
    const options = { cwd: home, ageMs: 3_600_000, frame: rawFrame, header };
    const session = SessionWriter.create(`${home}/.dsh`, options).prompt('Go.').header('initial');
    session.end();
    header = { parentSession: session.id, origin: 'subagent' };
  }
  const cost = await cpuTimeOf(async () => {
    const { mirror, close } = openFleet(home);
    await until(() => mirror.ready && [...mirror.agents()].length === DEPTH);
    close();
    const deepest = [...membersOf(mirror.families(`${home}/.dsh`))].at(-1);
    if (deepest?.depth !== DEPTH - 1) throw new Error('They are not nested.');
  });
  report(`${DEPTH} dsh sessions, each the child of the last`, `${cost.toFixed(0)} ms of CPU`);
}
