import type { Observation } from '../model/vocabulary';

/** How long files must keep changing before hidden drivers are suspected. */
const SUSPECT_AFTER_MS = 10_000;
/** The longest pause within one streak of changes. Short runs far apart then prove nothing. */
const MAX_PAUSE_MS = 3000;
/** The longest pause between two steps that still counts as one turn. */
const MAX_PAUSE_IN_TURN_MS = 10 * 60_000;
const MID_TURN_STEPS = 3;
/**
 * How long a suspicion lasts without new evidence. If it never ended, it would hide deaths for
 * good.
 */
const SUSPECT_FOR_MS = MAX_PAUSE_IN_TURN_MS;

/** A run of changes with no long pause between them. */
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

/**
 * Detects a source whose files show work although no driver was ever seen there, as happens when
 * the drivers run outside our container.
 */
export class HiddenDriverDetector {
  private suspectedUntil = -Infinity;
  private everSeen = false;
  private readonly changes = new Streak(MAX_PAUSE_MS);
  /**
   * Steps within a turn, by agent. They are not summed, since repairing a crashed turn looks like
   * one step, and many agents may be repaired at once.
   */
  private readonly steps = new Map<string, Streak>();

  /** Whether the absence of a driver proves nothing just now. */
  isSuspected(now: number): boolean {
    return now < this.suspectedUntil;
  }

  /** Whether a streak of changes is under way that is not yet long enough to tell. */
  isUndecided(now: number): boolean {
    return !this.isSuspected(now) && !this.everSeen && this.changes.isUnderWay(now);
  }

  /**
   * Takes one change of one agent. `now` is an elapsed time, and `isOwnChange` tells whether we
   * have just sent to that agent.
   */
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

/**
 * Whether a change shows work by an unseen driver. One that dies at launch, or whose call fails,
 * changes the record too, and does not count.
 */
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

/** Whether the record changed by more than new mail, which needs no driver. */
export function hasProgressed(before: Observation, after: Observation): boolean {
  return (
    before.newestEntry !== after.newestEntry ||
    (before.changedAt !== after.changedAt && before.queued === after.queued)
  );
}
