import { errorMessage } from '../../system/errors';
import { request } from '../../system/http';
import type { FleetMirror } from '../monitor/mirror';
import { blindSpotsOf } from './blindness';

export const HEARTBEAT_MS = 60_000;

/** Fetches an address regularly, but only while nothing is unwatched, so that its silence raises an alarm. */
export function sendHeartbeats(
  mirror: FleetMirror,
  address: string,
  reportProblem: (problem: string) => void,
): { dispose(): void } {
  let timer: NodeJS.Timeout | undefined;
  let isFailing = false;

  const beatIfDue = (): void => {
    if (timer || !mirror.ready || blindSpotsOf(mirror).size > 0) return;
    timer = setTimeout(() => {
      timer = undefined;
      beatIfDue();
    }, HEARTBEAT_MS);
    request(new URL(address)).then(
      () => (isFailing = false),
      (error: unknown) => {
        if (!isFailing) reportProblem(`The heartbeat failed: ${errorMessage(error)}.`);
        isFailing = true;
      },
    );
  };

  const subscription = mirror.onChange(beatIfDue);
  return {
    dispose: () => {
      clearTimeout(timer);
      subscription.dispose();
    },
  };
}
