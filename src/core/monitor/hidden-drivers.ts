import type { Observation } from '../model/vocabulary';

const SUSPECT_AFTER_MS = 10_000;
/** A longer stillness ends a spell of change, so that brief drivers far apart add up to nothing. */
const MAX_PAUSE_MS = 3000;
/** A brief driver ends its turn. One that goes on within a turn is at work, however long its tools take. */
const MAX_PAUSE_IN_TURN_MS = 10 * 60_000;
const MID_TURN_STEPS = 3;
/** The guess lapses once nothing has borne it out for this long, or it would hide deaths for good. */
const SUSPECT_FOR_MS = MAX_PAUSE_IN_TURN_MS;

export const HIDDEN_DRIVERS =
  'its files keep changing with no driver in sight, as when drivers run outside this container';

/** Changes that follow one another with no long lull. */
class Streak {
  count = 0;
  private began = 0;
  private latest = -Infinity;

  constructor(private readonly maxPauseMs: number) {}

  get lengthMs(): number {
    return this.latest - this.began;
  }

  isUnderWay(now: number): boolean {
    return now - this.latest <= this.maxPauseMs;
  }

  add(now: number): void {
    if (!this.isUnderWay(now)) [this.began, this.count] = [now, 0];
    this.latest = now;
    this.count++;
  }
}

/** Notices a source that is plainly being driven although no driver has ever been seen there. */
export class HiddenDriverDetector {
  private suspectedUntil = -Infinity;
  private everSeen = false;
  private readonly changes = new Streak(MAX_PAUSE_MS);
  /** By agent, since repairing a crashed turn looks like one such step, and many may be repaired. */
  private readonly steps = new Map<string, Streak>();

  /** Whether the absence of a driver proves nothing just now. */
  isSuspected(now: number): boolean {
    return now < this.suspectedUntil;
  }

  /** Whether a spell of change is under way that is not yet long enough to tell. */
  isUndecided(now: number): boolean {
    return !this.isSuspected(now) && !this.everSeen && this.changes.isUnderWay(now);
  }

  /** `now` is a monotonic time. `isOurDoing` tells whether we have just sent to that agent. */
  observe(
    before: Observation | undefined,
    after: Observation,
    now: number,
    isOwnChange: () => boolean,
  ): void {
    if (after.driver.kind === 'alive') {
      this.everSeen = true;
      this.suspectedUntil = -Infinity;
    }
    if (this.everSeen || !before || !showsWork(before, after) || isOwnChange()) return;
    this.changes.add(now);
    const steps = isStepWithinTurn(before, after) ? this.addStep(after.id, now) : null;
    const suspected =
      this.isSuspected(now) ||
      this.changes.lengthMs >= SUSPECT_AFTER_MS ||
      (steps !== null && steps.count >= MID_TURN_STEPS && steps.lengthMs >= SUSPECT_AFTER_MS);
    if (suspected) this.suspectedUntil = now + SUSPECT_FOR_MS;
  }

  private addStep(id: string, now: number): Streak {
    for (const [other, streak] of this.steps) if (!streak.isUnderWay(now)) this.steps.delete(other);
    const streak = this.steps.get(id) ?? new Streak(MAX_PAUSE_IN_TURN_MS);
    this.steps.set(id, streak);
    streak.add(now);
    return streak;
  }
}

/** A driver that dies at launch, or whose call fails, changes the record too, but gets no work done. */
function showsWork(before: Observation, after: Observation): boolean {
  const onlyTookMail =
    after.debt?.shape === 'mail' &&
    before.newestEntry !== after.newestEntry &&
    before.newestReply === after.newestReply;
  return (
    after.driver.kind === 'gone' &&
    after.fault === null &&
    !onlyTookMail &&
    hasProgressed(before, after)
  );
}

function isStepWithinTurn(before: Observation, after: Observation): boolean {
  return (
    before.debt !== null &&
    before.newestEntry !== after.newestEntry &&
    after.wait === null &&
    (after.debt?.shape === 'tool-window' || after.debt?.shape === 'reply')
  );
}

/** Anyone can leave mail; only a driver changes the rest. */
export function hasProgressed(before: Observation, after: Observation): boolean {
  return (
    before.newestEntry !== after.newestEntry ||
    (before.changedAt !== after.changedAt && before.queued === after.queued)
  );
}
