import { DEFAULT_SETTINGS, type Settings } from '../../src/core/model/settings';
import { Fleet, type FleetUpdate } from '../../src/core/monitor/fleet';
import { FleetMirror } from '../../src/core/monitor/mirror';
import { PollScheduler } from '../../src/core/monitor/poll-scheduler';
import { allHarnesses } from '../../src/harnesses';
import { thisMachine } from '../../src/system/machine';

/** What the worker runs, but in this thread. */
export function openFleet(home: string, settings: Partial<Settings> = {}) {
  const machine = {
    ...thisMachine(),
    env: { HOME: home, PATH: `${home}/bin:${process.env.PATH}` },
  };
  const mirror = new FleetMirror();
  const listener = {
    update: (update: FleetUpdate) => mirror.apply(structuredClone(update)),
    wake: () => patrol.wake(),
  };
  const fleet = new Fleet(
    allHarnesses(machine),
    machine,
    { ...DEFAULT_SETTINGS, ...settings },
    listener,
  );
  const patrol: PollScheduler = new PollScheduler(fleet);
  patrol.refresh();
  return { mirror, fleet, close: () => (patrol.stop(), fleet.close()) };
}
