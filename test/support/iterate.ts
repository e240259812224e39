import { onTestFinished } from 'vitest';
import type { Generation } from './stand-ins/iterate/agent';
import { SimulatedDeployment } from './stand-ins/iterate/server';
import { TestClock, World } from './world';

export const TOKEN = 'token-8c1f2a';

/** A deployment on loopback and a fleet that follows it live, both on one controlled clock. */
export async function deployed(generation: Generation, skewMs = 0) {
  const world = new World();
  const clock: TestClock = world.clock;
  const server = await SimulatedDeployment.start(generation, TOKEN, () => clock.elapsed() + skewMs);
  onTestFinished(() => server.close());
  world.env.ITERATE_BEARER_TOKEN = TOKEN;
  const remote = {
    harness: 'iterate',
    address: server.address,
    token: TOKEN,
    login: null,
    projects: [],
  };
  const fleet = world.fleet(
    { remotes: [remote] },
    { update: () => undefined, wake: () => undefined },
  );

  /** Lets time pass for the server, a quarter of a second at a time. */
  function pass(seconds: number) {
    for (const end = clock.time + seconds * 1000; clock.time < end; server.tick())
      clock.time += 250;
  }

  /** Every agent by its name, from streams that have just been read. */
  async function poll() {
    fleet.refreshSources();
    await fleet.settle();
    return Object.fromEntries(fleet.agents().map((agent) => [agent.name, agent]));
  }
  return { world, server, fleet, remote, pass, poll };
}
