/** Tells a stop that someone chose from one that a shutdown caused. Both leave the same marks. */

import { agentKey, type Observation, type Stop } from '../model/vocabulary';
import type { OwnActions } from './own-actions';

/** Unrelated agents that stop this close together were stopped by one event. */
const TOGETHER_MS = 2000;
/** A stop this soon before the machine started belongs to its shutdown. */
const BEFORE_BOOT_MS = 5 * 60_000;
/** How long after our request has ended a harness may still record the stop. */
const SLACK_MS = 2000;
/** How long a stop of ours may take, for one whose end was never noted. */
const LONGEST_STOP_MS = 60_000;

interface KnownStop {
  source: string;
  id: string;
  parent: string | null;
  at: number;
  /** Nobody is known to have chosen it, so it may have been a shutdown's. */
  unexplained: boolean;
  /** An unrelated agent was stopped at the same moment. */
  together: boolean;
}

interface FamilyStop {
  stop: KnownStop;
  family: string;
}

/** Classifies the stops of all sources together, since one shutdown reaches them all. */
export class StopClassifier {
  /** Each agent's newest stop, by its key. */
  private readonly known = new Map<string, KnownStop>();
  private changed = false;

  constructor(
    private readonly ownActions: OwnActions,
    private readonly bootedAt: () => number,
  ) {}

  /**
   * Returns the observation, with its fault set to `stopped` or `died` where the stop shows which.
   * `confirmed` says that it is about to alarm.
   */
  classify(source: string, observation: Observation, confirmed: boolean): Observation {
    const { id, driver, fault, stop } = observation;
    const key = agentKey(source, id);
    const known = this.remember(source, observation);
    if (driver.kind === 'alive') return observation;
    const untilBoot = stop ? this.bootedAt() - stop.at : -1;
    const isBeforeBoot = untilBoot >= 0 && untilBoot <= BEFORE_BOOT_MS;
    const byReboot = isBeforeBoot && known?.together;
    if (byReboot && stop?.current && stop.by === 'shutdown')
      return { ...observation, stop: { ...stop, byReboot } };
    if (!known || !stop?.current || fault?.cause !== 'stopped')
      return confirmed && this.endedByUs(key, observation) ? asStopped(observation) : observation;
    if (stop.by === 'decision')
      return this.wasCancelledByClosing(key, observation, stop)
        ? asDeath(observation, stop)
        : observation;
    if (!known.unexplained) return asStopped(observation);
    return isBeforeBoot || known.together
      ? asDeath(observation, byReboot ? { ...stop, byReboot } : stop)
      : observation;
  }

  forget(key: string): void {
    if (this.known.delete(key)) this.changed = true;
  }

  /** Works out which stops coincide, and returns the agents for which that has changed. */
  findCoincidences(familyOf: (stop: KnownStop) => string): KnownStop[] {
    if (!this.changed) return [];
    this.changed = false;
    const unexplained = [...this.known.values()]
      .filter((stop) => stop.unexplained)
      .sort((a, b) => a.at - b.at);
    const stops = unexplained.map((stop) => ({ stop, family: familyOf(stop) }));
    const together = new Set([
      ...nearAnotherFamily(stops),
      ...nearAnotherFamily(stops.toReversed()),
    ]);
    const changed = unexplained.filter((stop) => stop.together !== together.has(stop));
    for (const stop of changed) stop.together = !stop.together;
    return changed;
  }

  private remember(source: string, { id, parent, stop }: Observation): KnownStop | null {
    const key = agentKey(source, id);
    if (!stop) {
      this.forget(key);
      return null;
    }
    const earlier = this.known.get(key);
    if (earlier?.at === stop.at && earlier.parent === parent) return earlier;
    const unexplained = stop.by !== 'decision' && !this.isOurs(key, stop);
    const known = { source, id, parent, at: stop.at, unexplained, together: false };
    this.known.set(key, known);
    this.changed = true;
    return known;
  }

  /**
   * Whether Foundling asked for this stop. Any earlier time counts, since a stop whose own time was
   * lost is dated by the work before it.
   */
  private isOurs(key: string, { at }: Stop): boolean {
    const ours = this.ownActions.ownStop(key);
    return ours !== null && at <= (ours.endedAt ?? ours.at + LONGEST_STOP_MS) + SLACK_MS;
  }

  /**
   * Whether what looks like a death, such as an open turn, was left by a driver that we stopped.
   */
  private endedByUs(key: string, { debt, fault, newestRun, queued }: Observation): boolean {
    if (!debt || debt.shape === 'inbox' || (fault && fault.cause !== 'died')) return false;
    const ours = this.ownActions.ownStop(key);
    return ours !== null && ours.run === newestRun && queued <= ours.queued;
  }

  /**
   * Whether the stop was one of our windows closing while it drove the turn, which the harness
   * records as a cancel by the person.
   */
  private wasCancelledByClosing(key: string, { newestRun }: Observation, stop: Stop): boolean {
    const attempt = this.ownActions.lastAttempt(key);
    if (!attempt?.attached || attempt.delivery === 'none' || stop.at < attempt.at) return false;
    return (attempt.run ?? newestRun) === newestRun && !this.isOurs(key, stop);
  }
}

/** Yields each stop that closely follows a stop of another family in the list. */
function* nearAnotherFamily(stops: readonly FamilyStop[]): Iterable<KnownStop> {
  let previous: FamilyStop | undefined;
  let otherFamily: FamilyStop | undefined;
  for (const next of stops) {
    if (previous?.family !== next.family) otherFamily = previous;
    if (otherFamily && Math.abs(next.stop.at - otherFamily.stop.at) <= TOGETHER_MS) yield next.stop;
    previous = next;
  }
}

function asStopped(observation: Observation): Observation {
  const { stop, changedAt } = observation;
  return {
    ...observation,
    fault: { cause: 'stopped' },
    stop: { at: stop?.current ? stop.at : changedAt, by: 'decision', current: true },
  };
}

/** Turns a stop into a death, unless it cut no work off. */
function asDeath(observation: Observation, stop: Stop): Observation {
  const debt = stop.owed ?? observation.debt;
  if (!debt || debt.shape === 'inbox') return observation;
  return { ...observation, debt, fault: { cause: 'died' }, stop: { ...stop, by: 'shutdown' } };
}
