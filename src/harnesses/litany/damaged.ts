import { RoundRobin } from '../../system/pace';

const RETRY_MS = 10_000;
const AGENTS_PER_RETRY = 100;

/** The agents with a file that could not be read. That can pass, or be mended, where no witness shows it. */
export class UnreadableAgents {
  private readonly ids = new Set<string>();
  private readonly sweep = new RoundRobin(this.ids, AGENTS_PER_RETRY);
  private retriedAt = 0;

  set(id: string, unreadable: boolean): void {
    if (unreadable) this.ids.add(id);
    else this.ids.delete(id);
  }

  /** Those to read again: any that is about to alarm, and now and then the rest. */
  due(confirm: ReadonlySet<string>, elapsed: number): string[] {
    const alarming = [...confirm].filter((id) => this.ids.has(id));
    if (this.ids.size === 0) this.retriedAt = elapsed;
    if (elapsed - this.retriedAt < RETRY_MS) return alarming;
    this.retriedAt = elapsed;
    return [...alarming, ...this.sweep.next()];
  }
}
