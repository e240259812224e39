import type { Fleet } from '../core/fleet';
import { messageProblem, revive } from '../core/revival';
import { describeHost, nameOf, suggestedMessage } from '../core/sentences';
import { findStrays, interruptionNotice } from '../core/strays';
import { oneLine } from '../core/text';
import type { Agent } from '../core/vocabulary';
import { TerminalOperator } from './operator';
import { reportProblems } from './status';
import { EXIT, UsageError, type Terminal } from './terminal';

export async function reviveCommand(
  fleet: Fleet,
  target: string,
  { message, force }: { message?: string; force?: boolean },
  terminal: Terminal,
): Promise<number> {
  const problem = message === undefined ? null : messageProblem(message);
  if (problem) throw new UsageError(problem);
  await fleet.settle();
  if (reportProblems(fleet, terminal)) return EXIT.error;
  const agent = findAgent(fleet.agents(), target);
  const atRest = agent.state === 'resting' && !agent.debt && !agent.fault;
  if (atRest && message === undefined) {
    terminal.warn(
      `${nameOf(agent)} is owed nothing, so nothing was sent. To write to it anyway, give --message.`,
    );
    return EXIT.attention;
  }
  const [strays = []] = await findStrays([agent], terminal.machine.processes);
  const interruption = interruptionNotice(agent, strays);
  if (interruption !== null) terminal.print(interruption);
  const operator = new TerminalOperator(terminal);
  const text = message ?? suggestedMessage(agent);
  const request = {
    source: agent.source,
    id: agent.id,
    text,
    startedAt: terminal.startedAt,
    force,
  };
  const { kind, sentence, parent } = await revive(fleet, request, operator);
  if (kind === 'revived') terminal.print(sentence);
  else if (kind === 'futile' && parent === undefined)
    terminal.warn(`${sentence} To send anyway, add --force.`);
  else
    terminal.warn(
      parent === undefined ? sentence : `${sentence} Its parent is ${oneLine(parent)}.`,
    );
  const host = fleet.sources().find(({ location }) => location === agent.source)?.host;
  if (host) terminal.print(describeHost(host));
  return (await operator.released) && kind === 'revived' ? EXIT.ok : EXIT.attention;
}

/** Names are not unique, so a name must match exactly one agent. */
function findAgent(agents: readonly Agent[], target: string): Agent {
  const byId = agents.filter(({ id }) => id === target);
  const matches =
    byId.length > 0 ? byId : agents.filter(({ name }) => name.normalize() === target.normalize());
  const [match] = matches;
  if (!match) throw new UsageError(`No agent has the id or name "${target}".`);
  if (matches.length === 1) return match;
  const places = matches.map(({ id, source }) => `${oneLine(id)} in ${source}`).join(', ');
  throw new UsageError(`"${target}" could mean ${places}. Give the id, and --root if need be.`);
}
