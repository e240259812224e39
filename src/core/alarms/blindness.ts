/** What Foundling cannot see. Being blind is itself an alarm. */

import { errorMessage } from '../../system/errors';
import type { BlindSpot, FleetEvent } from '../model/event';
import type { FleetMirror } from '../monitor/mirror';
import { blindEvent, seesAgainEvent, sourceBlindSpot } from '../wording/events';
import { QUIET_MS } from './bursts';
import type { ToldAlarms } from './told';

/** Blindness, or its end, is a blip until it has lasted this long. */
export const BLIP_MS = 60_000;

/** How one place stands. Times are elapsed times. */
interface Sight {
  place: string;
  isBlind: boolean;
  /** When this is no longer a blip. Infinite once it has been dealt with. */
  dueAt: number;
  /** When it went blind. Only lasting sight clears this, so that a monitor which keeps dying is told of. */
  blindAt: number | null;
}

/** By place. */
export function blindSpotsOf({ stale, sources, keepAlive }: FleetMirror): Map<string, BlindSpot> {
  const spots = sources.flatMap((source) => (source.demo ? [] : (sourceBlindSpot(source) ?? [])));
  if (stale !== null) spots.push({ place: 'monitor', reason: 'monitor', sentence: stale });
  if (keepAlive.problem !== null)
    spots.push({ place: 'keep-alive', reason: 'keep-alive', sentence: keepAlive.problem });
  return new Map(spots.map((spot) => [spot.place, spot]));
}

/** Calls `tell` once for blindness that lasts, and once when that has ended. */
export function followBlindness(
  mirror: FleetMirror,
  told: ToldAlarms,
  tell: (events: FleetEvent[]) => void,
  reportProblem: (problem: string) => void,
): { dispose(): void } {
  const sights = new Map<string, Sight>();
  let timer: NodeJS.Timeout | undefined;

  const follow = (): void => {
    const spots = blindSpotsOf(mirror);
    // Places that can be seen count too, since an earlier process may have told that they could not.
    const watched = mirror.sources
      .filter(({ reading }) => !reading)
      .map(({ location }) => location);
    const changed = ['monitor', 'keep-alive', ...watched, ...spots.keys(), ...sights.keys()].filter(
      (place) => sights.get(place)?.isBlind !== spots.has(place),
    );
    const now = performance.now();
    for (const place of changed) {
      const blindAt = sights.get(place)?.blindAt ?? null;
      const isBlind = spots.has(place);
      const since = isBlind ? (blindAt ?? now) : now;
      sights.set(place, {
        place,
        isBlind,
        dueAt: since + BLIP_MS,
        blindAt: isBlind ? since : blindAt,
      });
    }
    if (changed.length > 0) awaitNext();
  };

  const awaitNext = (): void => {
    const waitMs = Math.min(...[...sights.values()].map(({ dueAt }) => dueAt)) - performance.now();
    clearTimeout(timer);
    // The further wait lets places that went blind together be told together.
    if (waitMs !== Infinity) timer = setTimeout(settle, Math.max(0, waitMs) + QUIET_MS);
  };

  const settle = (): void => {
    const spots = blindSpotsOf(mirror);
    const lasting = [...sights.values()].filter(({ dueAt }) => dueAt <= performance.now());
    for (const sight of lasting) {
      sight.dueAt = Infinity;
      if (!sight.isBlind) sight.blindAt = null;
    }
    awaitNext();
    const eventOf = ({ place }: Sight): FleetEvent => {
      const spot = spots.get(place);
      return spot ? blindEvent(spot, Date.now()) : seesAgainEvent(place, Date.now());
    };
    told
      .claimSight(lasting, (untold) => tell(untold.map(eventOf)))
      .catch((error: unknown) => reportProblem(errorMessage(error)));
  };

  const subscription = mirror.onChange(follow);
  follow();
  return {
    dispose: () => {
      clearTimeout(timer);
      subscription.dispose();
    },
  };
}
