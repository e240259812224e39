/** Sums up a rollout: its header, its newest turns and its newest usage. It holds only plain data. */

import type { Call, LastWords } from '../../core/model/vocabulary';
import { oneLine, summariseInput } from '../../core/wording/text';
import {
  asCount,
  asObject,
  asPositive,
  asString,
  isObject,
  type JsonObject,
} from '../../system/json';
import type { Fork } from '../kit/cautions';
import type { Fold } from '../kit/format';
import { lastWordsOf } from '../kit/last-words';
import { abridgeError } from '../kit/provider-errors/classify';
import { NO_READING, nextReading, type Reading } from './meter';
import { commandOf, inputOf, promptOf, roleOf, rowOf, type Row } from './rows';

/** How many turns a rollback can drop and still leave one to judge. */
const TURNS_KEPT = 30;

export interface Header {
  cwd: string | null;
  version: string | null;
  provider: string | null;
  /** The terminal UI began the thread. */
  isOfTerminal: boolean;
  /** Set for a subagent. Its rollout may begin with a copy of its parent's, up to `firstOrdinal`. */
  subagent: {
    root: string | null;
    /** What its root's model calls it. Only one that takes no messages itself has this. */
    path: string | null;
    nickname: string | null;
    /** What Codex started it for, such as `review`. Null if the model did. */
    purpose: string | null;
    firstOrdinal: number;
  } | null;
  /** The part of another rollout that a fork or a reverted thread goes on from. */
  base: { rolloutId: string; bytes: number } | null;
}

export interface TurnError {
  message: string;
  label: string | null;
  status: number | null;
}

/** How a turn ended. An old release fails with no `error`. */
export type TurnEnd =
  | { kind: 'complete'; at: number; lastWords: LastWords | undefined }
  | { kind: 'aborted'; at: number }
  | { kind: 'failed'; at: number; error: TurnError | null };

export interface Turn {
  id: string | null;
  /** The time of its start or of its newest item, which only its driver writes. */
  workedAt: number;
  /** `codex exec` began it, or the turn that it is a subagent's part of. */
  isOfExec: boolean;
  end: TurnEnd | null;
  unanswered: Call[];
  endsInMail: boolean;
  hasReply: boolean;
  hasUsageRecord: boolean;
  /** Its prompt is recorded as old releases do it. */
  hasOldPrompt: boolean;
  window: number | null;
  /** When the limits that were spent at its last count reset. */
  resetsAt: number | null;
  /** The usage before it began, for a rollback. */
  readingBefore: Reading;
}

export class ThreadFold implements Fold {
  header: Header | null = null;
  parentId: string | null = null;
  fork: Fork | null = null;
  /** Its first prompt, which is empty if that has no words. */
  goal: string | null = null;
  changedAt = 0;
  model: string | null = null;
  reading = NO_READING;
  newestEntry: string | null = null;
  newestReply: string | null = null;
  abortedAt: number | null = null;
  private turns: Turn[] = [];
  /** Rows were left out, so the next ones may belong to a turn whose start was not read. */
  private mayBeMidTurn = false;
  /** The earliest releases did not mark their turns at all. */
  private marksTurns = false;

  /** Its own newest turn. */
  get turn(): Turn | undefined {
    return this.turns.at(-1);
  }

  get isTurnOpen(): boolean {
    return this.turn?.end === null;
  }

  /** Whether a row is a copy of one of its parent's. */
  isInherited({ ordinal }: Row): boolean {
    return ordinal !== null && ordinal < (this.header?.subagent?.firstOrdinal ?? 0);
  }

  skipRows(): void {
    this.turns = [];
    this.reading = NO_READING;
    this.mayBeMidTurn = this.marksTurns;
  }

  take(json: JsonObject): void {
    const row = rowOf(json);
    const { kind, payload, time } = row;
    this.changedAt = time || this.changedAt;
    this.marksTurns ||= kind === 'task_started' || row.ordinal !== null;
    if (kind === 'session_meta' && !this.header) {
      this.parentId = asString(payload.parent_thread_id ?? spawnOf(payload).parent_thread_id);
      this.header = headerOf(payload);
      // A subagent that begins with its parent's history names it in the same way.
      const origin = this.header.subagent ? null : asString(payload.forked_from_id);
      if (origin !== null) this.fork = { origin, at: time };
    }
    if (this.isInherited(row)) {
      this.mayBeMidTurn = false;
      return;
    }
    const prompt = this.goal === null ? promptOf(row) : null;
    if (prompt !== null) this.goal = oneLine(prompt, 1000);
    if (kind === 'turn_context' || kind === 'token_usage_record')
      this.model = asString(payload.model) ?? this.model;
    if (kind === 'thread_rolled_back') this.rollBack(asCount(payload.num_turns) ?? 0);
    if (kind === 'task_started' || (this.mayBeMidTurn && (kind === 'item' || kind === 'compacted')))
      this.openTurn(row);
    if (this.turn) this.takeInTurn(this.turn, row);
  }

  private takeInTurn(turn: Turn, row: Row): void {
    const { kind, payload, time } = row;
    turn.id ??= asString(payload.turn_id);
    switch (kind) {
      case 'item':
        this.takeItem(turn, row);
        break;
      case 'user_message':
        turn.hasOldPrompt = true;
        break;
      case 'token_usage_record':
        turn.hasUsageRecord = true;
        break;
      case 'token_count':
        turn.window ??= asPositive(asObject(payload.info).model_context_window);
        turn.resetsAt = resetTimeOf(asObject(payload.rate_limits));
        break;
      case 'task_complete':
        turn.end = endOf(turn, row);
        break;
      case 'turn_aborted':
        turn.end = { kind: 'aborted', at: time };
        this.abortedAt = time;
        break;
    }
    this.reading = nextReading(this.reading, row, turn);
  }

  private takeItem(turn: Turn, { payload, time, ordinal }: Row): void {
    const role = roleOf(payload);
    if (role === null) return;
    const id = asString(payload.call_id) ?? '';
    this.newestEntry = `${role}@${time}#${ordinal ?? id}`;
    turn.workedAt = time;
    turn.endsInMail = role === 'mail';
    if (role === 'result') turn.unanswered = turn.unanswered.filter((call) => call.id !== id);
    if (role === 'call') {
      const input = inputOf(payload);
      const tool = oneLine(asString(payload.name) ?? 'tool');
      const call = { id, tool, input: summariseInput(commandOf(input) ?? input) };
      turn.unanswered = [...turn.unanswered, call];
    }
    if (role === 'call' || role === 'reply') {
      turn.hasReply = true;
      this.newestReply = this.newestEntry;
    }
  }

  private openTurn({ kind, payload, time, ordinal }: Row): void {
    this.mayBeMidTurn = false;
    this.turns = this.turns.slice(1 - TURNS_KEPT);
    this.turns.push({
      id: null,
      workedAt: time,
      isOfExec: asObject(payload.turn_attribution).turn_trigger === 'exec',
      end: null,
      unanswered: [],
      endsInMail: false,
      hasReply: false,
      hasUsageRecord: false,
      hasOldPrompt: kind === 'item' && ordinal === null,
      window: asPositive(payload.model_context_window),
      resetsAt: null,
      readingBefore: this.reading,
    });
  }

  private rollBack(count: number): void {
    const [oldest] = this.turns.splice(Math.max(0, this.turns.length - count));
    this.reading = oldest?.readingBefore ?? this.reading;
  }
}

function spawnOf(header: JsonObject): JsonObject {
  return asObject(asObject(asObject(header.source).subagent).thread_spawn);
}

function headerOf(payload: JsonObject): Header {
  const { subagent } = asObject(payload.source);
  const base = asObject(payload.history_base);
  const [rolloutId, bytes] = [asString(base.thread_id), asCount(base.end_byte_offset)];
  const isSubagent = subagent !== undefined || typeof payload.parent_thread_id === 'string';
  return {
    cwd: asString(payload.cwd),
    version: asString(payload.cli_version),
    provider: asString(payload.model_provider),
    isOfTerminal: payload.originator === 'codex-tui' || payload.source === 'cli',
    subagent: isSubagent
      ? {
          root: asString(payload.session_id),
          path: payload.multi_agent_version === 'v1' ? null : asString(payload.agent_path),
          nickname: asString(payload.agent_nickname),
          purpose: asString(subagent) ?? asString(asObject(subagent).other),
          firstOrdinal: asCount(payload.subagent_history_start_ordinal) ?? 0,
        }
      : null,
    base: rolloutId !== null && bytes !== null ? { rolloutId, bytes } : null,
  };
}

function endOf(turn: Turn, { payload, time: at }: Row): TurnEnd {
  if (isObject(payload.error)) return { kind: 'failed', at, error: errorOf(payload.error) };
  const failedSilently = turn.hasOldPrompt && !turn.hasUsageRecord && !payload.last_agent_message;
  if (failedSilently) return { kind: 'failed', at, error: null };
  return {
    kind: 'complete',
    at,
    lastWords: lastWordsOf(asString(payload.last_agent_message) ?? ''),
  };
}

/** `codex_error_info` is a label, or an object with the label as its one key. */
function errorOf({ message, codex_error_info: info }: JsonObject): TurnError {
  const [label, details] = Object.entries(asObject(info))[0] ?? [asString(info)];
  return {
    message: abridgeError(asString(message) ?? ''),
    label,
    status: asCount(asObject(details).http_status_code),
  };
}

function resetTimeOf({ primary, secondary }: JsonObject): number | null {
  const times = [primary, secondary]
    .map(asObject)
    .filter(({ used_percent: used }) => typeof used === 'number' && used >= 100)
    .map(({ resets_at: seconds }) => new Date((asCount(seconds) ?? 0) * 1000).getTime() || 0);
  return Math.max(0, ...times) || null;
}
