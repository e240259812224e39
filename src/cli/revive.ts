import type { Fleet } from '../core/fleet';
import { messageProblem, revive } from '../core/revival';
import { nameOf, suggestedMessage } from '../core/sentences';
import { oneLine } from '../core/text';
import type { Agent } from '../core/vocabulary';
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
  const { kind, sentence } = await revive(fleet, {
    source: agent.source,
    id: agent.id,
    text: message ?? suggestedMessage(agent),
    startedAt: terminal.startedAt,
    force,
  });
  if (kind === 'revived') {
    terminal.print(sentence);
    return EXIT.ok;
  }
  terminal.warn(kind === 'futile' ? `${sentence} To send anyway, add --force.` : sentence);
  return EXIT.attention;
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
