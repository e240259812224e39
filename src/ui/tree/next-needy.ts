import { byUrgency } from '../../core/alarms/incidents';
import type { Agent } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';

/** The one after `current` among those that need the person, going round. `current` may have left them. */
export function nextNeedy(
  { alarming }: FleetMirror,
  current: Agent | undefined,
): Agent | undefined {
  const queue = [...alarming.values()].sort(byUrgency);
  const place = current && (alarming.get(current.key) ?? current);
  return (place && queue.find((agent) => byUrgency(place, agent) < 0)) ?? queue[0];
}
