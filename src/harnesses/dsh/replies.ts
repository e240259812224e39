import type { LastWords } from '../../core/model/vocabulary';
import { asObject, asString } from '../../system/json';
import { lastWordsOf } from '../kit/last-words';
import { callsOf, chunksOf, isMail, messageOf, textOf, type SessionEvent } from './events';

/** What the model has answered. */
export class Replies {
  /**
   * Names the newest whole reply that says or calls something. It is made of the reply's number and
   * time, which a migration keeps, and not of its seq, which a migration changes.
   */
  newest: string | null = null;
  newestAt = 0;
  /** The turn's last message is a whole reply that calls nothing, so the model has had the last word. */
  concluded = false;
  private words: LastWords | undefined;
  private count = 0;
  /** The finish reason of the step's model call, where the log has one. */
  private finish: string | null = null;
  /** An earlier reply of this turn may be the one that hit the output limit. */
  private cutEarlier = false;
  private cutLast = false;

  /** For a turn that ended in `max-tokens`, which sticks to it whatever its later steps do. */
  get finishedAfterCut(): boolean {
    return this.concluded && this.cutEarlier && this.finish !== 'max-tokens';
  }

  get lastWords(): LastWords | undefined {
    return this.concluded ? this.words : undefined;
  }

  take(event: SessionEvent): void {
    const { type, surface } = event;
    if (type === 'turn/start') this.concluded = this.cutEarlier = this.cutLast = false;
    if (type === 'step/start') this.finish = null;
    for (const chunk of chunksOf(event))
      if (chunk.type === 'finish') this.finish = asString(asObject(chunk.reason).kind);
    if (surface !== 'append') return;
    if (type === 'assistant/message') this.takeReply(event);
    else if (isMail(messageOf(event))) this.concluded = false;
  }

  private takeReply(event: SessionEvent): void {
    const message = messageOf(event);
    const calls = callsOf(message).length > 0;
    const real = event.data.interrupted !== true && (calls || /\S/.test(textOf(message)));
    this.concluded = real && !calls;
    this.words = this.concluded ? lastWordsOf(textOf(message)) : undefined;
    this.cutEarlier ||= this.cutLast;
    this.cutLast = this.finish === null ? !calls : this.finish === 'max-tokens';
    if (!real) return;
    this.newest = `${++this.count}@${event.time}`;
    this.newestAt = event.time;
  }
}
