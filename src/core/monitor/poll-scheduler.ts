import type { Fleet } from './fleet';

/** A death raises no file event, so the locks are polled: quickly while anything is driven. */
const DRIVEN_POLL_MS = 500;
const IDLE_POLL_MS = 1000;
/** With no rows to keep fresh, polls slow down once nothing has been driven or suspect for a while. */
const DOZING = { afterMs: 30_000, pollMs: 2000 };
/** The time between searches for sources. A search checks each known source, so many get a longer one. */
const DISCOVERY_MS = { least: 3000, perSource: 30, most: 30_000 };
/** Gathers a burst of file events into one poll. */
const WAKE_MS = 50;

/** Decides when an open fleet is polled, and when it searches for sources. */
export class PollScheduler {
  private timer: NodeJS.Timeout | undefined;
  private nextPollAt = Infinity;
  private nextDiscoveryAt = -Infinity;
  private stopped = false;
  private busyAt = performance.now();

  constructor(
    private readonly fleet: Fleet,
    private readonly afterPoll: () => void = () => undefined,
    private readonly mayDoze = false,
  ) {}

  /** Polls soon, because a source has seen a change. */
  wake(): void {
    this.pollWithin(WAKE_MS);
  }

  /** Searches for sources and polls them at once. */
  refresh(): void {
    this.nextDiscoveryAt = -Infinity;
    this.pollWithin(0);
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private poll(): void {
    this.nextPollAt = Infinity;
    if (performance.now() >= this.nextDiscoveryAt) this.discover();
    // Scheduled before the poll as well as after, so that one slow source holds up no other.
    this.scheduleNext();
    void this.fleet.poll().then(() => {
      if (this.fleet.isBehind()) this.pollWithin(0);
      else this.scheduleNext();
      this.afterPoll();
    });
  }

  private discover(): void {
    const { least, perSource, most } = DISCOVERY_MS;
    this.fleet.discover();
    const wait = Math.min(most, Math.max(least, perSource * this.fleet.sources().length));
    this.nextDiscoveryAt = performance.now() + wait;
  }

  private scheduleNext(): void {
    const now = this.fleet.machine.clock.elapsed();
    const [hasDriven, dueTimes] = [this.fleet.hasDriven(), this.fleet.dueTimes()];
    if (hasDriven || dueTimes.length > 0) this.busyAt = performance.now();
    const dozes = this.mayDoze && performance.now() - this.busyAt > DOZING.afterMs;
    const poll = hasDriven ? DRIVEN_POLL_MS : dozes ? DOZING.pollMs : IDLE_POLL_MS;
    const wait = dueTimes.reduce((soonest, dueAt) => Math.min(soonest, dueAt - now + 1), poll);
    this.pollWithin(Math.max(wait, WAKE_MS));
  }

  /** Brings the next poll forward but never delays it, so that a busy writer cannot put it off. */
  private pollWithin(milliseconds: number): void {
    const at = performance.now() + milliseconds;
    if (this.stopped || at >= this.nextPollAt) return;
    clearTimeout(this.timer);
    this.nextPollAt = at;
    this.timer = setTimeout(() => this.poll(), milliseconds);
  }
}
