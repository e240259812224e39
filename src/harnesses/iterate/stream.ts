import { errorMessage } from '../../system/errors';
import { RECORD_LIMIT, tooLarge } from '../../system/read';
import { ConnectionLost, AnswerTooLarge } from './connection';
import { parseEvent, type StreamEvent } from './events';
import { AgentFold } from './fold';
import type { ProjectApi, Subscription } from './project-api';
import { turnPhaseOf } from './turn-phase';

const PING_MS = 45_000;
const RETRY_MS = 10_000;
/** An agent keeps its subscription for this long after its last event. */
const STAY_SUBSCRIBED_MS = 10 * 60_000;
/**
 * An unsubscribed stream is read after this share of the time it has rested, since each read wakes
 * it on the server.
 */
const POLL_SHARE_OF_AGE = 0.1;
const POLL_RANGE_MS = [60_000, 30 * 60_000] as const;
const ITEMS_PER_CHECKPOINT = 50;

export function pageTooLarge(): Error {
  return tooLarge(RECORD_LIMIT, 'a page of its stream');
}

/** One agent's stream: folded up to a cursor, and followed live while that is worth a subscription. */
export class AgentStream {
  fold: AgentFold;
  /** Offsets after which reading can begin, so that the end can be shown without the rest. */
  checkpoints = [0];
  streamId: string | null = null;
  /** Why its last read failed. */
  problem: string | null = null;
  title: string | null = null;
  /** How many reads in a row were in flight when an oversized answer ended the connection. */
  oversizedReads = 0;
  /** The offset through which it has been folded. */
  cursor = 0;
  private sinceCheckpoint = 0;
  private subscription: Subscription | null = null;
  private dirty = true;
  private checkedAt = 0;

  constructor(
    private api: ProjectApi,
    readonly path: string,
    private readonly wake: (() => void) | null,
  ) {
    this.fold = new AgentFold(api.row.generation);
  }

  get isSubscribed(): boolean {
    return this.subscription !== null;
  }

  /**
   * Whether the oversized answer is this stream's. The second read was made alone, which proves it.
   */
  get isTooLarge(): boolean {
    return this.oversizedReads > 1;
  }

  get project(): ProjectApi {
    return this.api;
  }

  /** Moves the stream to a new connection, which has no subscription and may have missed events. */
  reattach(api: ProjectApi): void {
    if (api.row.generation !== this.api.row.generation) this.restart(api);
    this.api = api;
    this.close();
    this.markDirty();
  }

  markDirty(): void {
    this.dirty = true;
  }

  isDue(now: number): boolean {
    if (this.isTooLarge) return false;
    const [soonest, latest] = POLL_RANGE_MS;
    const pollMs = Math.min(
      latest,
      Math.max(soonest, (now - this.fold.changedAt) * POLL_SHARE_OF_AGE),
    );
    const intervalMs = this.problem !== null ? RETRY_MS : this.subscription ? PING_MS : pollMs;
    return this.dirty || Math.abs(now - this.checkedAt) >= intervalMs;
  }

  /**
   * Reads new events, and opens or closes the subscription. Throws only if the connection is lost.
   */
  async catchUp(now: () => number): Promise<void> {
    const routine = !this.dirty;
    const { changedAt } = this.fold;
    this.dirty = false;
    try {
      const alive = !routine || (await this.subscription?.ping());
      await this.readToEnd();
      const active = this.isActive(now());
      // A subscription that missed an event is dead, even if it answers the ping.
      if (!alive || (routine && this.fold.changedAt > changedAt) || !active) this.close();
      if (this.wake && !this.subscription && active) await this.subscribe(this.wake);
      this.problem = null;
      this.oversizedReads = 0;
    } catch (error) {
      if (error instanceof AnswerTooLarge) this.oversizedReads++;
      if (error instanceof ConnectionLost) throw error;
      this.problem = errorMessage(error);
    }
    this.checkedAt = now();
  }

  /** The events after one offset, up to another. */
  async read(after: number, through = Infinity): Promise<StreamEvent[]> {
    // Asking again would end the connection for every other agent.
    if (this.isTooLarge) throw pageTooLarge();
    const events: StreamEvent[] = [];
    for (let from = after, atEnd = false; !atEnd && from < through;) {
      const page = await this.api.page(this.path, from);
      events.push(...page.events.flatMap((event) => parseEvent(event) ?? []));
      ({ through: from, atEnd } = page);
    }
    return events.filter(({ offset }) => offset <= through);
  }

  close(): void {
    this.subscription?.close();
    this.subscription = null;
  }

  private isActive(now: number): boolean {
    const { kind } = turnPhaseOf(this.fold, now);
    return (
      now - this.fold.changedAt < STAY_SUBSCRIBED_MS ||
      (kind !== 'idle' && kind !== 'late' && kind !== 'paused')
    );
  }

  private async subscribe(wake: () => void): Promise<void> {
    this.subscription = await this.api.subscribe(this.path, this.cursor, () => {
      this.markDirty();
      wake();
    });
    // This picks up what was appended before the subscription began.
    await this.readToEnd();
  }

  private async readToEnd(): Promise<void> {
    for (;;) {
      const page = await this.api.page(this.path, this.cursor);
      const recreated =
        this.cursor > 0 && (page.streamId !== this.streamId || page.through < this.cursor);
      this.streamId = page.streamId;
      if (recreated) {
        this.close();
        this.restart(this.api);
        continue;
      }
      for (const event of page.events.flatMap((raw) => parseEvent(raw) ?? [])) this.apply(event);
      this.cursor = Math.max(this.cursor, page.through);
      if (page.atEnd) return;
    }
  }

  private apply(event: StreamEvent): void {
    if (event.offset <= this.cursor) return;
    if (event.type === 'agents/context-added' && ++this.sinceCheckpoint > ITEMS_PER_CHECKPOINT) {
      this.checkpoints.push(this.cursor);
      this.sinceCheckpoint = 0;
    }
    this.cursor = event.offset;
    this.fold.apply(event);
  }

  private restart({ row }: ProjectApi): void {
    this.fold = new AgentFold(row.generation);
    this.checkpoints = [0];
    this.cursor = this.sinceCheckpoint = 0;
  }
}
