import type { Observation } from './vocabulary';

const STIRRING_MS = 10_000;
/** A longer stillness ends a spell of change, so that brief drivers far apart add up to nothing. */
const LULL_MS = 3000;

export const UNSEEN =
  'its files keep changing with no driver in sight, as when drivers run outside this container';

/** Notices a source that is plainly being driven although no driver has ever been seen there. */
export class UnseenDrivers {
  /** From here on, the absence of a driver proves nothing. */
  suspected = false;
  private everSeen = false;
  private spell: { began: number; latest: number } | null = null;

  /** Whether a spell of change is under way that is not yet long enough to tell. */
  isUndecided(now: number): boolean {
    return !this.suspected && this.spell !== null && now - this.spell.latest <= LULL_MS;
  }

  /** `now` is a monotonic time. */
  witness(before: Observation | undefined, after: Observation, now: number): void {
    if (after.driver.kind === 'alive') {
      this.everSeen = true;
      this.suspected = false;
      this.spell = null;
    }
    if (this.everSeen || !before || after.driver.kind !== 'gone' || !hasStirred(before, after))
      return;
    const began = this.spell && now - this.spell.latest <= LULL_MS ? this.spell.began : now;
    this.spell = { began, latest: now };
    this.suspected ||= now - began >= STIRRING_MS;
  }
}

/** Anyone can leave mail; only a driver changes the rest. */
export function hasStirred(before: Observation, after: Observation): boolean {
  return (
    before.newestEntry !== after.newestEntry ||
    (before.changedAt !== after.changedAt && before.queued === after.queued)
  );
}
