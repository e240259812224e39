import { oneLine } from '../../core/wording/text';
import { asObject, asString, type JsonObject } from '../../system/json';
import type { Fold } from '../kit/format';
import type { Session } from '../kit/session';
import { idOf, partsOf } from './layout';
import {
  kindOf,
  modelOf,
  promptTokensOf,
  replyIdOf,
  timeOf,
  typedText,
  type EntryKind,
} from './rows';
import { Turn } from './turn';

export type ClaudeSession = Session<SessionFold>;

/** What a verdict needs of one transcript. */
export class SessionFold implements Fold {
  readonly id: string;
  readonly parentId: string | null;
  changedAt = 0;
  /** The folder that it began in. Later rows follow the shell's `cd`. */
  cwd: string | null = null;
  /** The folder that it has moved to, as on entering a worktree. */
  relocatedTo: string | null = null;
  /** When it began, if `/clear` began it. */
  clearedAt: number | null = null;
  /** Its first prompt. */
  goal: string | null = null;
  customTitle: string | null = null;
  aiTitle: string | null = null;
  /** The release that wrote its newest entry. */
  version: string | null = null;
  /** A background job wrote its newest entry. */
  inBackground = false;
  /** Its first row that has an id. A fork's is a copy of one of its origin's. */
  firstRow: { uuid: string; at: number } | null = null;
  /** The time of its newest entry. */
  enteredAt = 0;
  /** A process has made an orderly exit since that entry. */
  hasExited = false;
  newestEntry: string | null = null;
  newestReply: string | null = null;
  model: string | null = null;
  tokens: number | null = null;
  turn = new Turn();

  constructor(readonly path: string) {
    this.id = idOf(path);
    const { root, agent } = partsOf(this.id);
    this.parentId = agent === null ? null : root;
  }

  take(row: JsonObject): void {
    const at = (this.changedAt = timeOf(row) ?? this.changedAt);
    this.cwd ??= asString(row.cwd);
    if (typeof row.uuid === 'string') this.firstRow ??= { uuid: row.uuid, at };
    const kind = kindOf(row);
    if (kind === null) this.takeOther(row, at);
    else this.takeEntry(row, kind, at);
  }

  private takeEntry(row: JsonObject, kind: EntryKind, at: number): void {
    if (kind === 'message') {
      this.goal ??= oneLine(typedText(row), 1000);
      this.turn = new Turn(at, this.turn);
    }
    if (kind === 'reply') {
      this.newestReply = replyIdOf(row);
      this.model = modelOf(row);
      this.tokens = promptTokensOf(row);
    }
    this.newestEntry = asString(row.uuid) ?? `${kind}@${at}`;
    this.enteredAt = at;
    this.hasExited = false;
    this.version = asString(row.version);
    this.inBackground = row.sessionKind === 'bg';
    this.turn.takeEntry(row, kind, at);
  }

  private takeOther(row: JsonObject, at: number): void {
    if (row.type === 'custom-title') this.customTitle = titleOf(row.customTitle);
    if (row.type === 'ai-title') this.aiTitle = titleOf(row.aiTitle);
    if (row.type === 'cost-state') this.hasExited = true;
    if (row.type === 'relocated') this.relocatedTo = asString(row.relocatedCwd);
    if (asObject(row.commandRun).command === 'clear') this.clearedAt ??= at;
    // The size that a compaction records leaves out the system prompt and the tools.
    if (row.subtype === 'compact_boundary') this.tokens = null;
    this.turn.takeOther(row, at);
  }
}

export function titleOf(value: unknown): string | null {
  return oneLine(asString(value) ?? '') || null;
}
