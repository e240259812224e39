import type { Call, Debt, LastWords } from '../../core/model/vocabulary';
import { oneLine, summariseInput } from '../../core/wording/text';
import { asCount, asObject, asString, type JsonObject } from '../../system/json';
import { lastWordsOf } from '../kit/last-words';
import { abridgeError, type FailedCall } from '../kit/provider-errors/classify';
import { blocksOf, replyIdOf, textIn, textOf, type EntryKind } from './rows';

/** How much of a queued message is kept. */
export const QUEUED_LENGTH = 10_000;
const HOOK_ENDINGS: unknown[] = ['hook_stopped_continuation', 'hook_deferred_tool'];

/** What a session has done since its newest message. */
export class Turn {
  /** The newest entry, not counting a failed call. */
  last: Exclude<EntryKind, 'error'> | null = null;
  /** Set while a failed call is the newest entry. */
  error: FailedCall | null = null;
  /** The provider's words, while a failed call is being tried again. */
  retry: string | null = null;
  /** The session went on under this id, in the background. */
  continuedIn: string | null = null;
  /** What ended it between two steps, by design. */
  haltedBy: 'budget' | 'hook' | null = null;
  /** The time of its message, or of its newest reply. */
  steppedAt = 0;
  /** The messages that were typed during it, and not taken up. */
  queue: { text: string; at: number }[] = [];
  /** Set while its newest entry is a reply with words. */
  lastWords: LastWords | undefined;
  private budget = Infinity;
  /** A tool's result is its answer, as with `--json-schema`, so no reply follows. */
  private endsInResult = false;
  private replyId: string | null = null;
  /** The unanswered calls. One is `early` while only `call-started` shows it, and no reply does. */
  private readonly calls = new Map<string, { call: Call; at: number; early: boolean }>();

  /** `previous` may hold calls of this turn, since `call-started` can be written ahead of its prompt. */
  constructor(startedAt = 0, previous?: Turn) {
    if (previous) this.calls = previous.calls;
    this.dropCallsBefore(startedAt);
  }

  /** The work that is left, going by its entries alone. */
  get debt(): Debt | null {
    if (this.continuedIn !== null || this.last === 'interrupt') return null;
    const open = [...this.calls.values()];
    if (open[0])
      return { shape: 'tool-window', calls: open.map(({ call }) => call), since: open[0].at };
    if (this.last === 'message') return { shape: 'mail' };
    return this.last === 'result' && !this.endsInResult ? { shape: 'reply' } : null;
  }

  get endedCleanly(): boolean {
    return this.continuedIn !== null || (!this.debt && !this.error && this.last !== 'interrupt');
  }

  /** Nothing has ended it, so a live process would still be at work on it. */
  get isOpen(): boolean {
    return this.debt !== null && this.error === null;
  }

  takeEntry(row: JsonObject, kind: EntryKind, at: number): void {
    this.retry = null;
    this.error = kind === 'error' ? failedCallOf(row, at) : null;
    if (kind !== 'error') this.last = kind;
    if (kind === 'message' || kind === 'reply') this.steppedAt = at;
    // Each block of a reply has a row of its own, and not all have words.
    if (kind !== 'reply' || replyIdOf(row) !== this.replyId) this.lastWords = undefined;
    if (kind === 'reply') this.lastWords = lastWordsOf(textOf(row)) ?? this.lastWords;
    if (kind === 'reply' && replyIdOf(row) !== this.replyId) {
      this.replyId = replyIdOf(row);
      this.haltedBy = null;
      this.endsInResult = false;
      this.dropCallsBefore(at);
    }
    if (row.toolEndsTurn === true) this.endsInResult = true;
    for (const block of blocksOf(row)) {
      if (block.type === 'tool_use') this.addCall(block.id, block, at, false);
      if (block.type === 'tool_result') this.calls.delete(asString(block.tool_use_id) ?? '');
    }
  }

  /** Takes a row that is no entry. */
  takeOther(row: JsonObject, at: number): void {
    const { type, total } = asObject(row.attachment);
    if (type === 'max_turns_reached') this.haltedBy = 'budget';
    if (type === 'budget_usd' && typeof total === 'number') this.budget = total;
    if (typeof row.totalCostUSD === 'number' && row.totalCostUSD >= this.budget)
      this.haltedBy = 'budget';
    if (HOOK_ENDINGS.includes(type) || row.promptStopEndsTurn === true) this.haltedBy = 'hook';
    if (row.type === 'call-started') this.addCall(row.toolUseId, row, at, true);
    if (row.type === 'continued-in')
      this.continuedIn = oneLine(asString(row.continuedInSessionId) ?? '');
    if (row.type === 'queue-operation') this.changeQueue(row, at);
    if (row.subtype === 'api_error')
      this.retry = oneLine(asString(asObject(row.error).formatted) ?? '') || null;
  }

  /** A model is called only once its earlier calls are settled, so a later message or reply ends them. */
  private dropCallsBefore(time: number): void {
    for (const [id, { at, early }] of this.calls) if (!early || at <= time) this.calls.delete(id);
  }

  private addCall(id: unknown, { name, input }: JsonObject, at: number, early: boolean): void {
    if (typeof id !== 'string' || (early && this.calls.has(id))) return;
    const call = { id, tool: oneLine(asString(name) ?? 'a tool'), input: summariseInput(input) };
    this.calls.set(id, { call, at, early });
  }

  private changeQueue({ operation, content }: JsonObject, at: number): void {
    // The copy frees the long string that a slice would keep alive.
    const text = structuredClone(textIn(content).slice(0, QUEUED_LENGTH));
    const named = this.queue.findIndex((queued) => queued.text === text);
    if (operation === 'enqueue') this.queue.push({ text, at });
    else this.queue.splice(Math.max(0, named), 1);
  }
}

function failedCallOf(row: JsonObject, at: number): FailedCall {
  const resetsAt = asCount(asObject(row.quotaLimits).resetsAt);
  return {
    message: abridgeError(textOf(row)),
    status: asCount(row.apiErrorStatus),
    label: asString(row.error),
    at,
    retryAfterMs: resetsAt === null ? null : resetsAt * 1000 - at,
  };
}
