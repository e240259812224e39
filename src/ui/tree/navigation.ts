/** Finds the way through the tree: to an agent's row, and from one alarm to the next. */

import { byUrgency } from '../../core/alarms/urgency';
import type { Family } from '../../core/model/family';
import type { Agent } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';
import { childRows, sourceRows, type Row, type ViewOptions } from './outline';

/** The rows from the top of the tree down to an agent's own. */
export function pathTo(agent: Agent, mirror: FleetMirror, options: ViewOptions): Row[] {
  const holds = ({ agent: member, children }: Family): boolean =>
    member.key === agent.key || children.some(holds);
  const leadsThere = (row: Row): boolean => {
    if (row.kind === 'source') return row.source.location === agent.source;
    return row.kind === 'agent' ? holds(row.family) : 'families' in row && row.families.some(holds);
  };
  const path: Row[] = [];
  for (
    let row = sourceRows(mirror, options).find(leadsThere);
    row;
    row = childRows(row, options).find(leadsThere)
  )
    path.push(row);
  return path;
}

/** Returns the alarm after `current`, wrapping round at the end. `current` may no longer be an alarm. */
export function nextAlarm(
  { alarming }: FleetMirror,
  current: Agent | undefined,
): Agent | undefined {
  const queue = [...alarming.values()].sort(byUrgency);
  const place = current && (alarming.get(current.key) ?? current);
  return (place && queue.find((agent) => byUrgency(place, agent) < 0)) ?? queue[0];
}
