import type { UsagePoint } from '../../core/model/inspection';
import type { JsonObject } from '../../system/json';
import type { UsageFold } from '../kit/history';
import { eventOf } from './events';
import { ContextMeter, promptTokens, reportedUsage } from './meter';

/** A point for each model call of a session. */
export class UsageHistory implements UsageFold {
  readonly points: UsagePoint[] = [];
  private readonly meter = new ContextMeter();
  private marks: UsagePoint['marks'] = [];

  take(row: JsonObject): void {
    const event = eventOf(row);
    const { type, data } = event;
    this.meter.take(event);
    if (type === 'compaction/summary') this.marks.push('compaction');
    if (type === 'request/header' && data.reason === 'resume') this.marks.push('restart');
    const usage = type === 'assistant/message' ? reportedUsage(event) : undefined;
    if (!usage) return;
    const { model, window } = this.meter.usage();
    this.points.push({ tokens: promptTokens(usage), window, model, marks: this.marks });
    this.marks = [];
  }
}
