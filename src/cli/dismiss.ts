import { Dismissals, isDismissed } from '../core/alarms/dismissals';
import type { Agent } from '../core/model/vocabulary';
import { nameOf } from '../core/wording/sentences';
import { defineCommand, say } from './command';
import { SOURCE_HELP, SOURCE_OPTIONS, withSettledFleet } from './sources';
import { findAgent, onlyTarget } from './target';
import { EXIT, type Terminal } from './terminal';

export const dismissCommand = defineCommand({
  summary: "Quiet an agent's alarm in every window and watcher.",
  help: `Usage: foundling dismiss <id or name> [--undo]

The alarm comes back if the agent's record changes. Keep Alive leaves a dismissed agent alone.

Options:
  --undo            Restore the alarm.

${SOURCE_HELP}

Exit codes:
  0  done
  1  it has no alarm to dismiss, or none to restore
  2  usage error, or a named source cannot be read`,
  options: { ...SOURCE_OPTIONS, undo: { type: 'boolean' } },
  allowPositionals: true,
  run: (values, terminal, positionals) => {
    const target = onlyTarget('dismiss', positionals);
    return withSettledFleet(values, terminal, (fleet) =>
      (values.undo ? restore : dismiss)(findAgent(fleet.agents(), target), terminal),
    );
  },
});

async function dismiss(agent: Agent, terminal: Terminal): Promise<number> {
  if (!agent.attention) {
    terminal.warn(`${nameOf(agent)} has no alarm.`);
    return EXIT.attention;
  }
  await new Dismissals(terminal.machine.env).add([agent]);
  return say(`Dismissed the alarm of ${nameOf(agent)}.`, terminal);
}

async function restore(agent: Agent, terminal: Terminal): Promise<number> {
  const dismissals = new Dismissals(terminal.machine.env);
  if (!isDismissed(agent, dismissals.read())) {
    terminal.warn(`${nameOf(agent)} has no dismissed alarm.`);
    return EXIT.attention;
  }
  await dismissals.remove([agent]);
  return say(`Restored the alarm of ${nameOf(agent)}.`, terminal);
}
