import { isDismissed } from '../core/alarms/dismissals';
import { descendantsOf, type FamilyHead } from '../core/model/family';
import type { History } from '../core/model/harness';
import type { Inspection } from '../core/model/inspection';
import { DEFAULT_QUIET_MINUTES } from '../core/model/settings';
import { isDriven, type Agent } from '../core/model/vocabulary';
import type { Fleet } from '../core/monitor/fleet';
import { findLeftovers } from '../core/revive/leftovers';
import { oneLine } from '../core/wording/text';
import { errorMessage } from '../system/errors';
import { agentPage } from './agent-page';
import { defineCommand } from './command';
import { readDismissals } from './dismissed';
import { showJson } from './json';
import { SOURCE_HELP, SOURCE_OPTIONS, withSettledFleet } from './sources';
import { findAgent, onlyTarget } from './target';
import { EXIT, UsageError } from './terminal';

const DEFAULT_ENTRIES = '6';

export const showCommand = defineCommand({
  summary: "Show an agent's verdict, evidence, last words and newest entries.",
  help: `Usage: foundling show <id or name> [options]

Options:
  -n, --entries N   How many of the newest entries to show. The default is ${DEFAULT_ENTRIES}.
  --json            Print it as JSON, with the entries as the inspector has them.

${SOURCE_HELP}

Exit codes:
  0  it needs no attention
  1  it does, or something cannot be read
  2  usage error, or a named source cannot be read`,
  options: {
    ...SOURCE_OPTIONS,
    entries: { type: 'string', short: 'n' },
    json: { type: 'boolean' },
  },
  allowPositionals: true,
  run: (values, terminal, positionals) => {
    const target = onlyTarget('show', positionals);
    const { entries: count = DEFAULT_ENTRIES, json } = values;
    if (!/^\d+$/.test(count.trim()))
      throw new UsageError(`--entries takes a whole number, not "${count}".`);
    return withSettledFleet(values, terminal, async (fleet, blindCode) => {
      const found = findAgent(fleet.agents(), target);
      const dismissed = found.attention && isDismissed(found, readDismissals(terminal));
      const agent = { ...found, dismissed };
      const [leftovers = []] = await findLeftovers([agent], fleet);
      const { history } = fleet.source(agent.source);
      const inspection = await inspect(history, agent, Number(count)).catch((error: unknown) => {
        terminal.warn(
          oneLine(`foundling: Its entries cannot be read: ${errorMessage(error)}`, 2000),
        );
        return null;
      });
      const time = { now: terminal.machine.clock.now(), quietMinutes: DEFAULT_QUIET_MINUTES };
      terminal.print(
        json
          ? showJson(agent, leftovers, inspection, time)
          : agentPage(withFamily(agent, fleet), leftovers, inspection, time),
      );
      return agent.attention || !inspection ? EXIT.attention : blindCode;
    });
  },
});

function withFamily(agent: Agent, fleet: Fleet): FamilyHead {
  const { source } = agent;
  const below = descendantsOf(agent.id, fleet.agentsIn(source)).flatMap(
    (id) => fleet.agent({ source, id }) ?? [],
  );
  const alarmsBelow = below.filter(({ attention }) => attention).length;
  return { agent, alarmsBelow, drivenBelow: below.filter(isDriven).length };
}

/** Reads as many pages as hold the newest `count` entries. */
async function inspect(history: History, { id }: Agent, count: number): Promise<Inspection> {
  const inspection = await history.inspect(id);
  const pages = [inspection.entries];
  let { older } = inspection;
  for (let read = inspection.entries.length; read < count && older !== null;) {
    const page = await history.olderEntries(id, older);
    pages.push(page.entries);
    read += page.entries.length;
    ({ older } = page);
  }
  const entries = pages.reverse().flat();
  return { ...inspection, entries: entries.slice(Math.max(0, entries.length - count)) };
}
