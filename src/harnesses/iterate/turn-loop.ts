/** iterate's own rules for when a model request is owed, open or given up. */

import { asCount, asObject, asString, type JsonObject } from '../../system/json';
import type { Config } from './config';
import { roleOf, type Generation, type StreamEvent } from './events';

const SLASH_COMMAND = /^\s*\/(example\s+[\w-]+\s*(\{[^]*\}\s*)?$|script\s+\S)/;
const KEPT_CHARACTERS = 1000;

export interface Trigger {
  offset: number;
  time: number;
  /** From outside, as opposed to the agent's own loop. */
  external: boolean;
}

export interface Message {
  time: number;
  /** The start of its text, if a person sent it. */
  text: string | null;
}

export class TurnLoop {
  pending: Trigger | null = null;
  open: { offset: number; expiresAt: number } | null = null;
  failures = 0;
  pause: { reason: string | null; byBreaker: boolean } | null = null;
  /** The messages that no accepted request has covered and no gate has declined, by offset. */
  readonly mail = new Map<number, Message>();
  /** What the current turn answers: a message, or a script's result. */
  answers: 'mail' | 'reply' = 'mail';
  settled: {
    offset: number;
    time: number;
    status: string;
    reason: string | null;
    error: string | null;
  } | null = null;
  /** The turn was given up, and nothing has restarted it. */
  dropped = false;
  /** The offset of the newest settlement that succeeded. */
  newestSuccess: number | null = null;
  private newestRequest = 0;
  private newestExternal = 0;
  /** What to go back to if the gate declines all of `mail`. Null if a turn is owed whatever it decides. */
  private withoutMail: Pick<TurnLoop, 'answers' | 'dropped' | 'failures'> | null = null;
  /**
   * The offset of a trigger that a retry or a resumption replaced. A request that names it is still
   * accepted.
   */
  private displaced: number | null = null;

  constructor(private readonly generation: Generation) {}

  get queuedMail(): { since: number; count: number } | null {
    const [first] = this.mail.values();
    return first ? { since: first.time, count: this.mail.size } : null;
  }

  /** The offset of the newest trigger or accepted request. */
  get newestRun(): number | null {
    return Math.max(this.pending?.offset ?? 0, this.newestRequest) || null;
  }

  /** The debounce, plus the backoff after failures. */
  waitMs(config: Config): number {
    const backoff = config['llmRequestRetryPolicy.backoffBaseMs'] * 2 ** (this.failures - 1);
    return (
      config.llmRequestDebounceMs +
      (this.failures === 0 ? 0 : Math.min(backoff, config['llmRequestRetryPolicy.backoffMaxMs']))
    );
  }

  addItem({ payload, offset, time }: StreamEvent): void {
    const external = this.triggerOf(payload);
    if (external === null) return;
    const actor = asObject(payload.actor).type;
    const { answers, dropped, failures } = this;
    if (!this.pending) this.withoutMail = { answers, dropped, failures };
    if (!external) this.withoutMail = null;
    this.pending = { offset, time, external };
    this.answers = external || actor === 'agent' ? 'mail' : 'reply';
    this.dropped = false;
    this.displaced = null;
    if (this.answers === 'mail') this.mail.set(offset, { time, text: textFromPerson(payload) });
    if (!external) return;
    this.failures = 0;
    this.newestExternal = offset;
  }

  /** In B a project's gate may decline another agent's message, which then asks for no turn. */
  gate({ payload }: StreamEvent): void {
    const input = asCount(payload.inputOffset) ?? this.pending?.offset;
    if (payload.wake !== false || input === undefined || !this.mail.delete(input)) return;
    if (this.mail.size > 0 || !this.withoutMail) return;
    this.pending = null;
    ({ answers: this.answers, dropped: this.dropped, failures: this.failures } = this.withoutMail);
  }

  /**
   * Opens a request, and returns whether it was accepted. Duplicates are normal, since iterate
   * cancels no timer.
   */
  request({ payload, offset }: StreamEvent, config: Config): boolean {
    const { pending } = this;
    if (!pending || this.open || this.pause) return false;
    if (
      this.generation === 'B' &&
      payload.triggerOffset !== pending.offset &&
      payload.triggerOffset !== this.displaced
    )
      return false;
    this.open = {
      offset,
      expiresAt: asCount(payload.expiresAt) ?? pending.time + config.llmRequestExpiryMs,
    };
    this.newestRequest = offset;
    this.clearTrigger();
    return true;
  }

  settle({ payload, offset, time }: StreamEvent, config: Config): void {
    const { open } = this;
    if (!open || payload.requestOffset !== open.offset) return;
    const { status, reason, errorMessage } = asObject(payload.result);
    this.open = null;
    this.settled = {
      offset,
      time,
      status: asString(status) ?? '',
      reason: asString(reason),
      error: asString(errorMessage),
    };
    if (status === 'succeeded') {
      this.failures = 0;
      this.newestSuccess = offset;
    }
    if (status === 'failed') this.failures++;
    const exhausted =
      status === 'failed' && this.failures >= config['llmRequestRetryPolicy.maxAttempts'];
    // At the cap A just stops, while B queues the retry and then pauses.
    if (status === 'failed' && (!exhausted || this.generation === 'B')) {
      this.displaced = this.pending?.offset ?? null;
      this.withoutMail = null;
      this.pending = {
        offset: this.generation === 'B' ? open.offset : offset,
        time,
        external: false,
      };
    }
    this.dropped = exhausted || reason === 'expired';
    this.withoutMail &&= { ...this.withoutMail, dropped: this.dropped, failures: this.failures };
  }

  pauseAt({ payload }: StreamEvent): void {
    const triggerOffset = asCount(payload.triggerOffset);
    if (triggerOffset !== null && triggerOffset < this.newestExternal) return;
    this.pause = { reason: asString(payload.reason), byBreaker: triggerOffset !== null };
    if (this.generation === 'B' || this.pending?.external === false) this.clearTrigger();
  }

  resume({ offset, time }: StreamEvent): void {
    this.pause = null;
    if (this.generation === 'B') this.failures = 0;
    this.displaced = this.pending?.offset ?? null;
    this.pending &&= { ...this.pending, offset, time };
  }

  private clearTrigger(): void {
    this.pending = null;
    this.mail.clear();
  }

  /** Whether the item is an external trigger, or null if it is no trigger. */
  private triggerOf(item: JsonObject): boolean | null {
    const role = roleOf(item);
    const silent =
      asObject(item.llmRequestPolicy).behaviour === 'dont-trigger-request' ||
      item.compaction !== undefined;
    if (silent || role === 'system' || role === 'assistant') return null;
    if (role === 'user')
      return this.generation === 'A' && SLASH_COMMAND.test(asString(item.content) ?? '')
        ? null
        : true;
    const actor = asObject(item.actor).type;
    return actor === undefined ? this.generation === 'B' : actor !== 'agent' && actor !== 'script';
  }
}

/**
 * Returns the start of a person's message. In B an agent's has the user role too, but a `from`
 * other than `/`.
 */
function textFromPerson(item: JsonObject): string | null {
  if (roleOf(item) !== 'user' || (item.from ?? '/') !== '/') return null;
  // The copy frees the long string that a slice would keep alive.
  return structuredClone((asString(item.content) ?? '').slice(0, KEPT_CHARACTERS));
}
