/** What `keep-alive` prints of the choices, and of what comes next. */

import { scopeOf, type KeepAliveState, type Scope } from '../core/model/keep-alive';
import type { Fleet } from '../core/monitor/fleet';
import { decisionSentence } from '../core/wording/decisions';
import { subjectOf } from '../core/wording/events';
import { formatNumber, oneLine } from '../core/wording/text';

export const PAUSED = 'Keep Alive is paused. To go on, run: foundling keep-alive --resume';

export function keepAliveList(state: KeepAliveState, fleet: Fleet): string[] {
  const chosen = (isOn: boolean): string[] =>
    [...state.scopes].flatMap(([key, on]) => (on === isOn ? scopeText(scopeOf(key), fleet) : []));
  const on = [
    ...chosen(true),
    ...state.watched.map((source) => `${oneLine(source, 1000)}, while watch --revive runs`),
  ];
  return [
    ...(on.length === 0 ? ['Keep Alive is off.'] : section('Keep Alive is on for:', on)),
    ...section('Left out:', on.length === 0 ? [] : chosen(false)),
    ...section('Next:', nextSteps(state, fleet)),
    state.paused ? PAUSED : capText(state.dailyCap),
  ];
}

export function capText(cap: number): string {
  return `The daily cap on unattended revivals is ${formatNumber(cap)}.`;
}

export function nextSteps({ decisions }: KeepAliveState, fleet: Fleet): string[] {
  const now = fleet.machine.clock.now();
  return fleet.agents().flatMap((agent) => {
    const decision = decisions.get(agent.key);
    return decision ? `${subjectOf(agent)}: ${decisionSentence(decision, now)}` : [];
  });
}

export function scopeText(scope: Scope, fleet: Fleet): string {
  const source = oneLine(scope.source, 1000);
  if (scope.kind === 'source') return source;
  if (scope.kind === 'project') return `the project ${oneLine(scope.project, 1000)} in ${source}`;
  const agent = fleet.agent(scope);
  return agent ? subjectOf(agent) : `the agent ${oneLine(scope.id)} in ${source}`;
}

function section(heading: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : [heading, ...lines.map((line) => `  ${line}`)];
}
