import type { UsagePoint } from '../../core/model/inspection';
import { asCount, type JsonObject } from '../../system/json';
import type { UsageFold } from '../kit/history';
import { eventOf } from './events';
import { ContextMeter, promptTokens, reportedUsage } from './meter';

/** A point for each model call of a session. */
export class UsageHistory implements UsageFold {
  readonly points: UsagePoint[] = [];
  private readonly meter = new ContextMeter();
  private marks: UsagePoint['marks'] = [];

  /** `seedLength` is the header's. */
  constructor(private readonly seedLength: number | undefined) {}

  take(row: JsonObject): void {
    const event = eventOf(row);
    const { type, data, seq } = event;
    this.meter.take(event);
    if (type === 'compaction/summary') this.marks.push('compaction');
    if (type === 'request/header' && data.reason === 'resume') this.marks.push('restart');
    // The calls that a fork inherits were paid for by its origin.
    if (type === 'session/end-seed' && (data.inherited === true || seq === this.seedLength)) {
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
