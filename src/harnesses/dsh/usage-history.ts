import type { UsagePoint } from '../../core/model/inspection';
import { asCount } from '../../system/json';
import { pacer } from '../../system/pace';
import { BatchReader } from '../kit/lines';
import { parseEvent, type SessionEvent } from './events';
import type { SessionFold } from './fold';
import { ContextMeter, promptTokens, reportedUsage } from './meter';
import type { Session } from '../kit/session';

/** A fold is replaced when its log is rewritten, and its history goes with it. */
const histories = new WeakMap<SessionFold, History>();

/** Kept only for sessions that have been inspected, and read on from where it stopped. */
export function usageHistoryOf(session: Session): Promise<UsagePoint[]> {
  const history = histories.get(session.fold) ?? new History(session);
  histories.set(session.fold, history);
  return history.read();
}

class History {
  private readonly points: UsagePoint[] = [];
  private readonly meter = new ContextMeter();
  private marks: UsagePoint['marks'] = [];
  private readonly reader: BatchReader | null;
  private reading = Promise.resolve();

  constructor(private readonly session: Session) {
    this.reader = session.file && new BatchReader(session.file);
  }

  async read(): Promise<UsagePoint[]> {
    // What precedes any problem is still worth charting.
    await (this.reading = this.reading.then(() => this.readOn()).catch(() => undefined));
    return this.points;
  }

  private async readOn(): Promise<void> {
    const pace = pacer();
    for (const lines of this.reader?.batches() ?? []) {
      for (const event of lines.map(parseEvent)) this.take(event);
      await pace();
    }
  }

  private take(event: SessionEvent): void {
    const { type, data, seq } = event;
    this.meter.take(event);
    if (type === 'compaction/summary') this.marks.push('compaction');
    if (type === 'request/header' && data.reason === 'resume') this.marks.push('restart');
    // What a fork inherits, its origin paid for.
    if (
      type === 'session/end-seed' &&
      (data.inherited === true || seq === this.session.fold.header?.seedLength)
    ) {
      for (const point of this.points) point.spent = 0;
    }
    const usage = type === 'assistant/message' ? reportedUsage(event) : undefined;
    if (!usage) return;
    const { model, window } = this.meter.usage();
    const tokens = promptTokens(usage);
    this.points.push({
      tokens,
      window,
      model,
      spent: tokens + (asCount(usage.outputTokens) ?? 0),
      marks: this.marks,
    });
    this.marks = [];
  }
}
