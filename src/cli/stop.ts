import { byUrgency } from '../core/alarms/urgency';
import { STOP, hasAction } from '../core/model/actions';
import { descendantsOf } from '../core/model/family';
import { Refusal } from '../core/model/harness';
import { isDriven, type Agent } from '../core/model/vocabulary';
import type { Fleet } from '../core/monitor/fleet';
import { runAction } from '../core/revive/actions';
import { cannotBeStopped, stopConsent } from '../core/wording/drivers';
import { nameOf } from '../core/wording/sentences';
import { formatSeconds, oneLine } from '../core/wording/text';
import { defineCommand, say } from './command';
import { TerminalPrompter } from './prompter';
import { SOURCE_HELP, SOURCE_OPTIONS, withSettledFleet } from './sources';
import { findAgent, onlyTarget } from './target';
import { EXIT, UsageError, type Terminal } from './terminal';

const STOP_TIMEOUT_MS = 10_000;
const POLL_MS = 100;

export const stopCommand = defineCommand({
  summary: 'Stop an agent and its descendants, without raising an alarm.',
  help: `Usage: foundling stop <id or name> [options]

Options:
  --yes             Do not ask first. Needed where there is no terminal.

${SOURCE_HELP}

Exit codes:
  0  it has stopped
  1  it had no driver, you declined, it could not be stopped, or nothing shows that it was
  2  usage error, or a named source cannot be read`,
  options: { ...SOURCE_OPTIONS, yes: { type: 'boolean' } },
  allowPositionals: true,
  run: (values, terminal, positionals) => {
    const target = onlyTarget('stop', positionals);
    return withSettledFleet(values, terminal, async (fleet) => {
      const agent = findAgent(fleet.agents(), target);
      try {
        return await stop(fleet, agent, values.yes === true, terminal);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        terminal.warn(oneLine(error.message, 2000));
        return EXIT.attention;
      }
    });
  },
});

async function stop(
  fleet: Fleet,
  agent: Agent,
  isConfirmed: boolean,
  terminal: Terminal,
): Promise<number> {
  const { source, id } = agent;
  const descendants = descendantsOf(id, fleet.agentsIn(source))
    .flatMap((child) => fleet.agent({ source, id: child }) ?? [])
    .sort(byUrgency);
  const family = [agent, ...descendants];
  if (family.every(({ driver }) => driver.kind === 'gone'))
    throw new Refusal(`${nameOf(agent)} has no driver to stop.`);
  if (!hasAction(agent, STOP)) throw new Refusal(cannotBeStopped(agent));

  const consent = stopConsent(agent, descendants);
  if (!isConfirmed && !terminal.ask)
    throw new UsageError(`With no terminal to ask at, give --yes to stop it. ${consent.detail}`);
  if (!isConfirmed && !(await new TerminalPrompter(terminal).agree(consent)))
    throw new Refusal('Nothing was stopped.');
  await runAction(fleet, source, { action: STOP.id, agent: id });

  const survivors = await survivorsOf(fleet, family);
  if (survivors.length === 0) return say(`Stopped ${nameOf(agent)}.`, terminal);
  throw new Refusal(describeSurvivors(survivors));
}

function describeSurvivors(survivors: readonly Agent[]): string {
  const list = (agents: readonly Agent[]): string => agents.map(nameOf).join(', ');
  const driven = survivors.filter(isDriven);
  const unseen = survivors.filter((agent) => !isDriven(agent));
  const driver = unseen[0]?.driver;
  return [
    driven.length > 0 &&
      `Still at work ${formatSeconds(STOP_TIMEOUT_MS)} after the stop: ${list(driven)}.`,
    driver?.kind === 'unknown' &&
      `The stop was sent, but Foundling cannot tell whether it reached ${list(unseen)}: ${driver.why}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Where drivers cannot be seen, only the agent's record can show that its work has ended. */
function mayBeAtWork(agent: Agent): boolean {
  return (
    isDriven(agent) || (agent.uncertain && agent.debt !== null && agent.fault?.cause !== 'stopped')
  );
}

/** Waits for their work to end, and returns the agents whose work has not been seen to. */
async function survivorsOf(fleet: Fleet, family: readonly Agent[]): Promise<Agent[]> {
  const { clock } = fleet.machine;
  const deadline = clock.elapsed() + STOP_TIMEOUT_MS;
  for (;;) {
    const survivors = family.flatMap((one) => fleet.agent(one) ?? []).filter(mayBeAtWork);
    if (!survivors[0] || clock.elapsed() >= deadline) return survivors;
    await clock.sleep(POLL_MS);
    await fleet.recheck(survivors[0]);
  }
}
