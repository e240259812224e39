import { DEFAULT_SETTINGS, type Settings } from '../../src/core/model/settings';
import { Fleet, type FleetUpdate } from '../../src/core/monitor/fleet';
import { FleetMirror } from '../../src/core/monitor/mirror';
import { PollScheduler } from '../../src/core/monitor/poll-scheduler';
import { Journal } from '../../src/core/revive/journal';
import { allHarnesses } from '../../src/harnesses';
import { thisMachine } from '../../src/system/machine';

/** Opens a fleet that polls by itself and feeds a mirror, as the worker does, but in this thread. */
export function openFleet(home: string, settings: Partial<Settings> = {}) {
  const machine = {
    ...thisMachine(),
    env: { HOME: home, PATH: `${home}/bin:${process.env.PATH}` },
  };
  const mirror = new FleetMirror();
  const listener = {
    update: (update: FleetUpdate) => mirror.apply(structuredClone(update)),
    wake: () => scheduler.wake(),
  };
  const fleet = new Fleet(
    allHarnesses(machine),
    machine,
    new Journal(machine.env),
    { ...DEFAULT_SETTINGS, ...settings },
    listener,
  );
  const scheduler: PollScheduler = new PollScheduler(fleet);
  scheduler.refresh();
  return { mirror, fleet, close: () => (scheduler.stop(), fleet.close()) };
}
