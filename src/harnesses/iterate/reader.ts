import { inParallel } from '../../system/concurrency';
import type { Connection } from './connection';
import type { AgentStream } from './stream';

const STREAMS_AT_ONCE = 6;
/** How long a poll of an open view waits for its streams. The rest are read in the background. */
const POLL_WAIT_MS = 3000;

/** Brings streams up to date, so that one that is slow or huge holds up no other. */
export class Reader {
  readonly unfinished = new Set<AgentStream>();
  /** The streams that have been read since the poller last reported. The poller empties it. */
  readonly finished = new Set<AgentStream>();
  /** The reads that outlasted their poll. */
  private readonly background = new Set<Promise<void>>();

  constructor(
    private readonly now: () => number,
    private readonly wake: (() => void) | null,
  ) {}

  /**
   * Reads the streams that are due, and waits in full if an alarm depends on `toConfirm`. Throws if
   * the connection is lost.
   */
  async read(
    streams: readonly AgentStream[],
    toConfirm: readonly AgentStream[],
    connection: Connection,
  ): Promise<void> {
    if (toConfirm.some((stream) => this.unfinished.has(stream))) await Promise.all(this.background);
    const due = streams.filter(
      (stream) => !this.unfinished.has(stream) && stream.isDue(this.now()),
    );
    if (due.length === 0) return;
    const done = this.readAll(due, connection);
    if (!this.wake || toConfirm.length > 0) return done;
    let timer: NodeJS.Timeout | undefined;
    const overdue = new Promise<true>(
      (resolve) => (timer = setTimeout(resolve, POLL_WAIT_MS, true)),
    );
    if (!(await Promise.race([done, overdue]).finally(() => clearTimeout(timer)))) return;
    const reading = done.then(this.wake, this.wake).finally(() => this.background.delete(reading));
    this.background.add(reading);
  }

  private async readAll(streams: readonly AgentStream[], connection: Connection): Promise<void> {
    const readOne = async (stream: AgentStream): Promise<void> => {
      await stream.catchUp(this.now);
      this.unfinished.delete(stream);
      this.finished.add(stream);
    };
    for (const stream of streams) this.unfinished.add(stream);
    // An oversized answer fails every call in flight, so those streams are retried singly to find
    // the culprit.
    const oversized = streams.filter(({ oversizedReads }) => oversizedReads > 0);
    const others = streams.filter(({ oversizedReads }) => oversizedReads === 0);
    try {
      await inParallel(oversized, 1, readOne);
      await inParallel(others, STREAMS_AT_ONCE, readOne);
    } catch (error) {
      for (const stream of streams) this.unfinished.delete(stream);
      connection.close();
      throw error;
    }
  }
}
