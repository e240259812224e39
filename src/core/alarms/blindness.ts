/** What Foundling cannot see. Being blind is itself an alarm. */

import { errorMessage } from '../../system/errors';
import type { BlindSpot, FleetEvent } from '../model/event';
import type { FleetMirror } from '../monitor/mirror';
import { blindEvent, seesAgainEvent, sourceBlindSpot } from '../wording/events';
import type { ToldAlarms } from './told';

/** Blindness, or its end, is a blip until it has lasted this long. */
export const BLIP_MS = 60_000;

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
  /** For each place, whether it is blind, and since which elapsed time unless that is dealt with. */
  const places = new Map<string, { isBlind: boolean; since: number | null }>();
  let timer: NodeJS.Timeout | undefined;

  const follow = (): void => {
    const spots = blindSpotsOf(mirror);
    // Places that can be seen count too, since an earlier process may have told that they could not.
    const watched = mirror.sources
      .filter(({ reading }) => !reading)
      .map(({ location }) => location);
    for (const place of ['monitor', 'keep-alive', ...watched, ...spots.keys(), ...places.keys()]) {
      const isBlind = spots.has(place);
      if (places.get(place)?.isBlind === isBlind) continue;
      places.set(place, { isBlind, since: performance.now() });
      timer ??= setTimeout(settle, BLIP_MS);
    }
  };

  const settle = (): void => {
    const [now, spots] = [performance.now(), blindSpotsOf(mirror)];
    const lasting = [...places].filter(([, { since }]) => since !== null && now - since >= BLIP_MS);
    for (const [, state] of lasting) state.since = null;
    const next = Math.min(...[...places.values()].map(({ since }) => since ?? Infinity));
    // The slack lets places that went blind together be told together.
    timer = next === Infinity ? undefined : setTimeout(settle, next + BLIP_MS * 1.1 - now);
    const sights = lasting.map(([place, { isBlind }]) => ({ place, isBlind }));
    const eventOf = ({ place }: { place: string }): FleetEvent => {
      const spot = spots.get(place);
      return spot ? blindEvent(spot, Date.now()) : seesAgainEvent(place, Date.now());
    };
    told
      .claimSight(sights, (untold) => tell(untold.map(eventOf)))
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
