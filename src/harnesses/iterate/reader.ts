import { inParallel } from '../../system/concurrency';
import type { Link } from './link';
import type { AgentStream } from './stream';

const STREAMS_AT_ONCE = 6;
/** While the view is open, a look waits this long for its streams, and the rest finish behind it. */
const PATIENCE_MS = 3000;

/** Brings streams up to date, so that one that is slow or huge holds up no other. */
export class Reader {
  readonly unfinished = new Set<AgentStream>();
  /** Emptied by whoever reports them. */
  readonly finished = new Set<AgentStream>();
  /** The reads that no look waited for. */
  private behind = Promise.resolve();

  constructor(
    private readonly now: () => number,
    private readonly wake: (() => void) | null,
  ) {}

  /** An alarm hangs on those in `insisted`, so they are waited for. Throws if the link is lost meanwhile. */
  async read(
    streams: readonly AgentStream[],
    insisted: readonly AgentStream[],
    link: Link,
  ): Promise<void> {
    if (insisted.some((stream) => this.unfinished.has(stream))) await this.behind;
    const due = streams.filter(
      (stream) => !this.unfinished.has(stream) && stream.isDue(this.now()),
    );
    if (due.length === 0) return;
    const done = this.readAll(due, link);
    if (!this.wake || insisted.length > 0) return done;
    let timer: NodeJS.Timeout | undefined;
    const overdue = new Promise<true>(
      (resolve) => (timer = setTimeout(resolve, PATIENCE_MS, true)),
    );
    if (await Promise.race([done, overdue]).finally(() => clearTimeout(timer)))
      this.behind = Promise.all([this.behind, done.then(this.wake, this.wake)]).then(
        () => undefined,
      );
  }

  private async readAll(streams: readonly AgentStream[], link: Link): Promise<void> {
    const readOne = async (stream: AgentStream): Promise<void> => {
      await stream.catchUp(this.now);
      this.unfinished.delete(stream);
      this.finished.add(stream);
    };
    for (const stream of streams) this.unfinished.add(stream);
    // An answer that is too large ends the link for every call in flight. Alone, each shows whose it was.
    const suspects = streams.filter(({ overloads }) => overloads > 0);
    const others = streams.filter(({ overloads }) => overloads === 0);
    try {
      await inParallel(suspects, 1, readOne);
      await inParallel(others, STREAMS_AT_ONCE, readOne);
    } catch (error) {
      for (const stream of streams) this.unfinished.delete(stream);
      link.close();
      throw error;
    }
  }
}
