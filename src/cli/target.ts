/** The argument that names one agent. */

import type { Agent } from '../core/model/vocabulary';
import { shortId } from '../core/wording/events';
import { nameOf } from '../core/wording/sentences';
import { oneLine } from '../core/wording/text';
import { UsageError } from './terminal';

/** Returns the one argument of a command that acts on one agent. */
export function onlyTarget(command: string, [target, ...others]: readonly string[]): string {
  if (target === undefined || others.length > 0)
    throw new UsageError(`${command} takes one id or name.`);
  return target;
}

/**
 * Finds an agent by id, else by name, else by the short id that events give. Failing those, case and
 * surrounding spaces are ignored. Names are not unique, so several matches are an error.
 */
export function findAgent(agents: readonly Agent[], target: string): Agent {
  const folded = (text: string): string => text.normalize().trim().toLowerCase();
  const tests: ((agent: Agent) => boolean)[] = [
    ({ id }) => id === target,
    ({ name }) => name.normalize() === target.normalize(),
    (agent) => shortId(agent) === target,
    (agent) =>
      [agent.id, agent.name, nameOf(agent), shortId(agent)].map(folded).includes(folded(target)),
  ];
  const matches = tests.map((test) => agents.filter(test)).find(({ length }) => length > 0) ?? [];
  const [match] = matches;
  if (!match) throw new UsageError(`No agent has the id or name "${target}".`);
  if (matches.length === 1) return match;
  const places = matches.map(({ id, source }) => `${oneLine(id)} in ${source}`).join(', ');
  throw new UsageError(`"${target}" could mean ${places}. Give the id, and --root if need be.`);
}
