import * as vscode from 'vscode';
import { byUrgency } from '../../core/alarms/urgency';
import type { Agent } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { GONE, familySummaryOf, nameOf, summaryOf } from '../../core/wording/sentences';
import { joinParts } from '../../core/wording/text';
import { asObject, asString, isObject } from '../../system/json';
import { viewOptions } from '../configuration';
import { withoutIcons } from '../escape';
import { iconOf } from '../tree/appearance';
import type { Row } from '../tree/outline';

/** Returns the row that a command was given, if it came from the tree. */
export function rowOf(target: unknown): Row | undefined {
  return isObject(target) && isObject(target.row) ? (target.row as Row) : undefined;
}

/** Returns the agent that a tree node, a `{source, id}` pair or an id names. Given nothing, it asks. */
export async function resolveAgent(
  mirror: FleetMirror,
  target: unknown,
  title: string,
  applies: (agent: Agent) => boolean = () => true,
): Promise<Agent | undefined> {
  const row = rowOf(target);
  const { source, id } = asObject(row && 'agent' in row ? row.agent : target);
  const named = typeof target === 'string' || asString(id) !== null;
  if (!named) return pickAgent(mirror, title, applies);
  const matches =
    typeof target === 'string'
      ? [...mirror.agents()].filter((candidate) => candidate.id === target)
      : [];
  // An id is unique only within its source.
  if (matches.length > 1) return pickAgent(mirror, title, (candidate) => candidate.id === target);
  const ref = { source: asString(source) ?? '', id: asString(id) ?? '' };
  const agent = matches[0] ?? mirror.familyEvenIfHidden(ref)?.agent;
  if (!agent) throw new Error(GONE);
  return agent;
}

/** Returns a quick pick's items for the agents that `applies` accepts, the most urgent first. */
export function agentItems(
  mirror: FleetMirror,
  applies: (agent: Agent) => boolean,
): (vscode.QuickPickItem & { agent: Agent })[] {
  const time = viewOptions();
  const labels = new Map(mirror.sources.map(({ location, label }) => [location, label]));
  const summary = (agent: Agent): string => {
    const family = mirror.family(agent);
    return family ? familySummaryOf(family, time) : summaryOf(agent, time);
  };
  return [...mirror.agents()]
    .filter(applies)
    .sort(byUrgency)
    .map((agent) => ({
      agent,
      label: withoutIcons(nameOf(agent)),
      iconPath: new vscode.ThemeIcon(agent.attention ? 'warning' : iconOf(agent)),
      description: withoutIcons(joinParts([summary(agent), labels.get(agent.source)])),
      detail: withoutIcons(joinParts([agent.goal, agent.id]), 450),
    }));
}

/** The error of a command that has nothing to offer in its picker. */
export function nothingToPick(mirror: FleetMirror, title: string): Error {
  const hasAgents = !mirror.agents().next().done;
  return new Error(hasAgents ? `${title} applies to no agent just now.` : 'No agents found yet.');
}

async function pickAgent(
  mirror: FleetMirror,
  title: string,
  applies: (agent: Agent) => boolean,
): Promise<Agent | undefined> {
  const items = agentItems(mirror, applies);
  if (items.length === 0) throw nothingToPick(mirror, title);
  const picked = await vscode.window.showQuickPick(items, {
    title,
    placeHolder: 'Name, goal or id',
    matchOnDescription: true,
    matchOnDetail: true,
  });
  return picked && mirror.agent(picked.agent.key);
}
