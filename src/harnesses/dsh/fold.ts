import type { Call, Stop } from '../../core/model/vocabulary';
import { oneLine, summariseInput } from '../../core/wording/text';
import { asArray, asCount, asObject, asString, type JsonObject } from '../../system/json';
import type { Fork } from '../kit/cautions';
import type { Fold } from '../kit/format';
import { abridgeError } from '../kit/provider-errors/classify';
import { Delegations } from './delegations';
import {
  NEWEST_FORMAT,
  callsOf,
  eventOf,
  inputOf,
  isMail,
  messageOf,
  resultsOf,
  senderKind,
  textOf,
  type SessionEvent,
} from './events';
import { GoalState } from './goal';
import { Inbox, type InboxMessage } from './inbox';
import { ContextMeter } from './meter';
import { Replies } from './replies';
import { MISFRAMED, whyUnloadable } from './unloadable';

const RECENT_PROMPTS = 20;

export interface Header {
  id: string | null;
  createdAt: number;
  cwd: string | null;
  /** Set for a user's fork as well as for a subagent. */
  origin: string | null;
  subagent: boolean;
  /** How many events are a copy of its origin's, in the formats that count them. */
  seedLength: number;
}

/** How a turn came out. `lost` is a turn closed with no reason before the model had answered. */
export type Ending =
  | 'finished'
  | 'failed'
  | 'truncated'
  | 'blocked'
  | 'stopped'
  | 'shutdown'
  | 'repaired'
  | 'lost'
  | 'other';

export interface TurnEnd {
  seq: number;
  at: number;
  /** dsh's own word for it. */
  kind: string;
  ending: Ending;
  error: JsonObject;
}

/** Sums up a session's log. Its size grows with the session's children, and not with its log. */
export class SessionFold implements Fold {
  header: Header | null = null;
  nextSeq = 0;
  changedAt = 0;
  title: string | null = null;
  goal: string | null = null;
  descriptor: { label: string | null; continuable: boolean } | null = null;
  preset: string | null = null;
  turnOpen = false;
  turnStartedAt = 0;
  /** The newest turn's end; null while it is open, and before the first. */
  turnEnd: TurnEnd | null = null;
  /** The newest turn that was aborted, with its number among `turns`. */
  abort: (Pick<Stop, 'at' | 'by'> & { turn: number }) | null = null;
  /** What the turn's newest hook printed. */
  hookOutput: string | null = null;
  /** Why dsh would refuse to load this log. */
  whyUnloadable: string | null = null;
  /** The message of a failed call that is waiting to be tried again. */
  retrying: string | null = null;
  /** A model call is under way. */
  inStep = false;
  unanswered: Call[] = [];
  /** The turn's newest message is a tool result. */
  afterResult = false;
  readonly approvals = new Map<string, { callId: string | null; reason: string | null }>();
  newestMessage: number | null = null;
  turns = 0;
  resumes = 0;
  resumedAt = 0;
  /** How many messages people have sent it, and the request ids of the last few. */
  prompts = { count: 0, ids: [] as string[] };
  readonly meter = new ContextMeter();
  readonly replies = new Replies();
  readonly goalState = new GoalState();
  readonly delegations = new Delegations();
  /** A dsh has resumed it in spite of `whyUnloadable`, so the person's release tolerates that. */
  private resumedAnyway = false;
  private readonly inbox = new Inbox();

  /** `version` is the format that the log's name gives. */
  constructor(private readonly version: number) {}

  get id(): string | null {
    return this.header?.id ?? null;
  }

  get parentId(): string | null {
    return this.header?.subagent ? this.header.origin : null;
  }

  get fork(): Fork | null {
    const { header } = this;
    return header?.origin && !header.subagent
      ? { origin: header.origin, at: header.createdAt }
      : null;
  }

  /** It is a subagent that takes no message after its first. */
  get isOneShot(): boolean {
    return this.header?.subagent === true && this.descriptor?.continuable !== true;
  }

  get queued(): InboxMessage[] {
    return this.inbox.mail;
  }

  /** Its newest turn, if it has had one, finished. */
  get endedCleanly(): boolean {
    return !this.turnOpen && (this.turnEnd?.ending ?? 'finished') === 'finished';
  }

  /** A person has written to it since its newest turn ended. */
  get promptedSinceEnd(): boolean {
    const endedAt = this.turnEnd?.seq ?? Infinity;
    return this.queued.some(({ sender, seq }) => sender === 'user' && seq > endedAt);
  }

  take(row: JsonObject): void {
    const event = eventOf(row);
    if (!this.header) {
      this.takeHeader(event);
      return;
    }
    if (event.seq !== this.nextSeq) throw new Error(describeBreak(event.seq, this.nextSeq));
    const seq = this.nextSeq;
    this.nextSeq += event.span;
    this.changedAt = Math.max(this.changedAt, event.time);
    if (!this.resumedAnyway) this.whyUnloadable ??= whyUnloadable(event);
    this.meter.take(event);
    this.replies.take(event);
    this.goalState.take(event);
    this.delegations.take(event);
    if (event.surface === 'append') this.takeMessage(event, seq);
    else this.takeControl(event, seq);
    const { type, data } = event;
    if (seq < this.header.seedLength || (type === 'session/end-seed' && data.inherited === true))
      this.dropInherited();
  }

  reachedEnd({ firstFrameIsOneLine }: { firstFrameIsOneLine: boolean }): void {
    if (!firstFrameIsOneLine) this.whyUnloadable = MISFRAMED;
    requireKnownFormat(this.version);
    if (!this.header) throw new Error('it has no whole session header');
  }

  /** Says where a bad line is. Throws for a newer format, which may not be made of such lines. */
  describeBadLine(problem: string): string {
    requireKnownFormat(this.version);
    return `at the line where seq ${this.nextSeq} was due, ${problem}`;
  }

  /** Forgets the mail, goal and bad ending that a fork has only because it copied its origin's events. */
  private dropInherited(): void {
    this.inbox.clear();
    this.goalState.clear();
    this.descriptor = this.abort = null;
    const { turnEnd } = this;
    if (turnEnd?.ending === 'shutdown') turnEnd.ending = 'stopped';
    if (turnEnd?.ending === 'lost' || turnEnd?.ending === 'blocked') turnEnd.ending = 'other';
  }

  private takeHeader({ type, row }: SessionEvent): void {
    if (type !== 'session') throw new Error('it does not begin with a session header');
    this.changedAt = asCount(row.createdAt) ?? 0;
    this.preset = asString(row.agentPreset);
    this.header = {
      id: asString(row.id),
      createdAt: this.changedAt,
      cwd: asString(row.cwd),
      origin: asString(row.parentSession),
      subagent: row.origin === 'subagent',
      seedLength: asCount(row.seedLength) ?? 0,
    };
    // The header is kept first, so that even a newer format is filed under its project.
    requireKnownFormat(asCount(row.version) ?? 0);
    requireKnownFormat(this.version);
  }

  private takeMessage(event: SessionEvent, seq: number): void {
    const message = messageOf(event);
    this.newestMessage = seq;
    if (event.type === 'assistant/message') {
      this.inStep = this.afterResult = false;
      this.unanswered = callsOf(message).map((call) => ({
        id: call.id,
        tool: call.name,
        input: summariseInput(inputOf(call)),
      }));
    } else if (event.type === 'tool/result') {
      const answered = [asObject(message.source).callId, ...resultsOf(message).map(({ id }) => id)];
      this.unanswered = this.unanswered.filter(({ id }) => !answered.includes(id));
      this.afterResult = true;
    } else if (isMail(message)) {
      this.afterResult = false;
      this.goal ??= oneLine(textOf(message, 'text', ' '), 300);
    }
  }

  private takeControl(event: SessionEvent, seq: number): void {
    const { type, data, time } = event;
    switch (type) {
      case 'session/title':
        this.title = asString(data.title) ?? this.title;
        break;
      case 'subagent/descriptor':
        this.descriptor = { label: asString(data.label), continuable: data.mode === 'continuable' };
        break;
      case 'agent-preset/selected':
        this.preset = asString(data.agentPreset);
        break;
      case 'hook/result':
        this.hookOutput = oneLine(asString(data.stderrSummary) ?? '', 1000) || null;
        break;
      case 'turn/start':
        this.turnOpen = true;
        this.turns++;
        this.turnStartedAt = time;
        this.turnEnd = this.retrying = this.hookOutput = null;
        this.unanswered = [];
        this.afterResult = false;
        break;
      case 'turn/end':
        this.endTurn(asObject(data.reason), seq, time);
        break;
      case 'step/start':
      case 'step/end':
        this.inStep = type === 'step/start';
        break;
      case 'llm/retry':
      case 'llm/retry-started':
        this.retrying = abridgeError(asString(asObject(data.failure).message) ?? '') || null;
        break;
      case 'request/header':
        if (data.reason !== 'resume') break;
        this.resumes++;
        this.resumedAt = time;
        // A fork's first request is marked `resume` too, with no log loaded.
        if (this.whyUnloadable && !this.header?.origin)
          [this.resumedAnyway, this.whyUnloadable] = [true, null];
        break;
      case 'approval/asked':
        this.approvals.set(String(data.id), {
          callId: asString(data.callId),
          reason: asString(data.reason),
        });
        break;
      case 'approval/decided':
        this.approvals.delete(String(data.id));
        break;
      case 'agent/inbox/spliced':
        this.inbox.splice(event);
        this.countPrompts(asArray(data.inserted).map(asObject));
    }
  }

  private endTurn(reason: JsonObject, seq: number, at: number): void {
    const kind = asString(reason.kind) ?? '';
    const by = kind === 'aborted' || kind === 'disposed' ? abortedBy(reason) : null;
    if (by) this.abort = { at, by, turn: this.turns };
    const ending = by === 'shutdown' ? by : this.endingOf(kind);
    const { message, code, status, providerRetryAfterMs } = asObject(reason.error);
    const words = typeof message === 'string' ? abridgeError(message) : undefined;
    const error = { message: words, code, status, providerRetryAfterMs };
    this.turnEnd = { seq, at, kind, ending, error };
    this.turnOpen = this.inStep = false;
    this.approvals.clear();
  }

  private endingOf(kind: string): Ending {
    switch (kind) {
      case 'completed':
        return 'finished';
      case 'error':
        return 'failed';
      case 'aborted':
        return 'stopped';
      case 'interrupted':
        return 'repaired';
      case 'max-tokens':
        return this.replies.finishedAfterCut ? 'finished' : 'truncated';
      case 'blocked': {
        // dsh itself rejects a round that it had queued for a goal that was then paused or cleared.
        const goalStands = ['active', 'blocked'].includes(this.goalState.phase ?? '');
        return this.inbox.claimed?.kind === 'goal' && !goalStands ? 'finished' : 'blocked';
      }
      case 'forked':
        return 'other';
      // With no reason, or one that a later release has added, only the replies tell.
      default:
        return this.replies.concluded ? 'finished' : 'lost';
    }
  }

  private countPrompts(messages: readonly JsonObject[]): void {
    for (const { source } of messages.filter((message) => senderKind(message) === 'user')) {
      const ids = [...this.prompts.ids, asString(asObject(source).rpcId) ?? ''];
      this.prompts = { count: this.prompts.count + 1, ids: ids.slice(-RECENT_PROMPTS) };
    }
  }
}

/** Whether nothing is owed and nothing is wrong, so that no driver could be at work. */
export function isAtRest({ fold, problem }: { fold: SessionFold; problem: unknown }): boolean {
  return (
    problem === null &&
    fold.endedCleanly &&
    fold.queued.length === 0 &&
    fold.goalState.phase !== 'active'
  );
}

/** Returns who aborted a turn. The oldest logs give `disposed` as the turn's own reason, and name nobody for an abort. */
function abortedBy({ kind, reason }: JsonObject): Stop['by'] {
  const who = asString(asObject(reason).kind) ?? asString(kind) ?? '';
  if (who === 'disposed') return 'shutdown';
  return ['user', 'parent', 'hook'].includes(who) ? 'decision' : 'signal';
}

function requireKnownFormat(version: number): void {
  if (version > NEWEST_FORMAT)
    throw new Error(`its format is v${version}, and Foundling reads up to v${NEWEST_FORMAT}`);
}

function describeBreak(found: number | null, expected: number): string {
  if (found === null) return `the event where seq ${expected} was due has no seq`;
  return found < expected
    ? `seq ${found} is repeated where ${expected} was due, as when two hosts write to one session`
    : `seq skips from ${expected - 1} to ${found}`;
}
