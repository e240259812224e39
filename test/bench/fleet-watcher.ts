/** The fleet and its mirror, alone in a process, as the worker runs them. It replies to each message with a sample. */

import { monitorEventLoopDelay } from 'node:perf_hooks';
import { openFleet } from '../support/open-fleet';

const [home, roots] = process.argv.slice(2);
const { mirror, fleet } = openFleet(home, { roots: JSON.parse(roots) });
// Its timer would add to an idle fleet's cost, so it runs only when asked for.
const delays = monitorEventLoopDelay({ resolution: 10 });

function sample() {
  const { user, system } = process.cpuUsage();
  return {
    at: performance.now(),
    cpuMs: (user + system) / 1000,
    ready: mirror.ready,
    sources: mirror.sources.filter(({ problem }) => problem === null).length,
    driven: mirror.driven.size,
    alarms: mirror.alarming.size,
    stallMs: delays.max / 1e6,
  };
}

export type Sample = ReturnType<typeof sample>;
export type Request = 'sample' | 'time stalls' | 'recheck';

async function reply(request: Request) {
  if (request === 'time stalls') delays.enable();
  if (request === 'recheck')
    for (const agent of mirror.alarming.values()) await fleet.recheck(agent);
  process.send!(sample());
}

process.on('message', (request: Request) => void reply(request));
process.on('disconnect', () => process.exit(0));
