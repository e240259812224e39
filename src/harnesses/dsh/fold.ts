import { oneLine, summariseInput } from '../../core/text';
import type { Call } from '../../core/vocabulary';
import {
  asArray,
  asCount,
  asObject,
  asString,
  parseObject,
  type JsonObject,
} from '../../system/json';
import {
  NEWEST_FORMAT,
  callsOf,
  isMail,
  messageOf,
  resultsOf,
  senderKind,
  textOf,
  type SessionEvent,
} from './events';
import { Meter } from './meter';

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

export interface Queued {
  seq: number;
  /** `user`, or the id of another session. */
  sender: string;
  /** Injected context waits here too, and wakes nobody. */
  wakes: boolean;
  text: string;
}

export interface TurnEnd {
  seq: number;
  kind: string;
  error: JsonObject;
}

/** What a log comes to. Its size does not grow with the log's. */
export class SessionFold {
  header: Header | null = null;
  nextSeq = 0;
  changedAt = 0;
  title: string | null = null;
  goal: string | null = null;
  descriptor: { label: string | null; continuable: boolean } | null = null;
  turnOpen = false;
  /** The newest turn's end; null while it is open, and before the first. */
  turnEnd: TurnEnd | null = null;
  /** The message of a failed call that is waiting to be tried again. */
  retrying: string | null = null;
  calling = false;
  unanswered: Call[] = [];
  afterResult = false;
  readonly approvals = new Map<string, { callId: string | null; reason: string | null }>();
  newestMessage: number | null = null;
  newestReply: string | null = null;
  turns = 0;
  resumes = 0;
  /** How many messages people have sent it, and the request ids of the last few. */
  prompts = { count: 0, ids: [] as string[] };
  readonly meter = new Meter();
  private inbox: Record<string, Queued[]> = {};

  get queued(): Queued[] {
    return Object.values(this.inbox)
      .flat()
      .filter(({ wakes }) => wakes);
  }

  /** Throws if the log cannot be trusted from here on. */
  take(event: SessionEvent): void {
    if (!this.header) {
      this.takeHeader(event);
      return;
    }
    if (event.seq !== this.nextSeq) throw new Error(describeBreak(event.seq, this.nextSeq));
    const seq = this.nextSeq;
    this.nextSeq += event.span;
    this.changedAt = Math.max(this.changedAt, event.time);
    this.meter.take(event);
    if (event.surface === 'append') this.takeMessage(event, seq);
    else this.takeControl(event, seq);
    const { type, data } = event;
    // A fork begins with a copy of its origin's events, but not with its inbox or its label.
    if (seq < this.header.seedLength || (type === 'session/end-seed' && data.inherited === true)) {
      this.inbox = {};
      this.descriptor = null;
    }
  }

  private takeHeader({ type, row }: SessionEvent): void {
    if (type !== 'session') throw new Error('it does not begin with a session header');
    this.changedAt = asCount(row.createdAt) ?? 0;
    this.header = {
      id: asString(row.id),
      createdAt: this.changedAt,
      cwd: asString(row.cwd),
      origin: asString(row.parentSession),
      subagent: row.origin === 'subagent',
      seedLength: asCount(row.seedLength) ?? 0,
    };
    requireKnownFormat(asCount(row.version) ?? 0);
  }

  private takeMessage(event: SessionEvent, seq: number): void {
    const message = messageOf(event);
    this.newestMessage = seq;
    if (event.type === 'assistant/message') {
      this.calling = this.afterResult = false;
      this.newestReply = String(event.time);
      this.unanswered = callsOf(message).map(({ id, name, arguments: input }) => ({
        id,
        tool: name,
        input: summariseInput(parseObject(input)),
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

  private takeControl({ type, data }: SessionEvent, seq: number): void {
    switch (type) {
      case 'session/title':
        this.title = asString(data.title) ?? this.title;
        break;
      case 'subagent/descriptor':
        this.descriptor = { label: asString(data.label), continuable: data.mode === 'continuable' };
        break;
      case 'turn/start':
        this.turnOpen = true;
        this.turns++;
        this.turnEnd = this.retrying = null;
        this.unanswered = [];
        this.afterResult = false;
        break;
      case 'turn/end': {
        const reason = asObject(data.reason);
        this.turnOpen = this.calling = false;
        this.turnEnd = { seq, kind: asString(reason.kind) ?? '', error: asObject(reason.error) };
        this.approvals.clear();
        break;
      }
      case 'step/start':
      case 'step/end':
        this.calling = type === 'step/start';
        break;
      case 'llm/retry':
      case 'llm/retry-started':
        this.retrying = asString(asObject(data.failure).message);
        break;
      case 'request/header':
        if (data.reason === 'resume') this.resumes++;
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
        this.splice(data, seq);
    }
  }

  private splice({ target, start, removedCount, inserted }: JsonObject, seq: number): void {
    if (target !== 'next-turn' && target !== 'next-step') return;
    const messages = asArray(inserted).map(asObject);
    const queued = messages.map((message) => ({
      seq,
      sender: asString(asObject(message.source).senderSessionId) ?? senderKind(message),
      wakes: target === 'next-turn' || isMail(message),
      text: oneLine(textOf(message, 'text', ' '), 1000),
    }));
    (this.inbox[target] ??= []).splice(asCount(start) ?? 0, asCount(removedCount) ?? 0, ...queued);
    for (const { source } of messages.filter((message) => senderKind(message) === 'user')) {
      const ids = [...this.prompts.ids, asString(asObject(source).rpcId) ?? ''];
      this.prompts = { count: this.prompts.count + 1, ids: ids.slice(-RECENT_PROMPTS) };
    }
  }
}

export function requireKnownFormat(version: number): void {
  if (version > NEWEST_FORMAT)
    throw new Error(`its format is v${version}, and Foundling reads up to v${NEWEST_FORMAT}`);
}

function describeBreak(found: number | null, expected: number): string {
  if (found === null) return `the event where seq ${expected} was due has no seq`;
  return found < expected
    ? `seq ${found} is repeated where ${expected} was due, as when two hosts write to one session`
    : `seq skips from ${expected - 1} to ${found}`;
}
