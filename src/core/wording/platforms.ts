/** What Foundling says where macOS or Windows cannot do what Linux can. */

export const LIVENESS_UNKNOWN_HERE =
  'On this system Foundling cannot tell whether these agents are running. They are marked ?, and a death raises no alarm.';

export const NO_TOOL_SEARCH_HERE =
  'On Windows, Foundling cannot find or end a leftover tool. Look for it in Task Manager.';

export const NO_INTERRUPT_HERE =
  'Windows cannot interrupt a run from outside. Stop it where it runs, or end it in Task Manager.';

export const NO_LITANY_STOP_HERE =
  "Stop works only on Linux, since litany finds an agent's driver through /proc. End the driver's process yourself.";

export const NO_DEMO_HERE =
  'The demo does not run on Windows, since its agents need Unix locks and signals. It runs in a WSL window.';
