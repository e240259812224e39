import { byUrgency } from '../../core/alarms/incidents';
import type { Agent } from '../../core/model/vocabulary';
import type { FleetMirror } from '../../core/monitor/mirror';

/** The one after `current` among those that need the person, going round. `current` may have left them. */
export function nextNeedy({ needy }: FleetMirror, current: Agent | undefined): Agent | undefined {
  const queue = [...needy.values()].sort(byUrgency);
  const place = current && (needy.get(current.key) ?? current);
  return (place && queue.find((agent) => byUrgency(place, agent) < 0)) ?? queue[0];
}
