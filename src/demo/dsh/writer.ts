import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export interface SessionOptions {
  cwd: string;
  version?: number;
  /** Wraps each batch of lines in a zstd frame. */
  frame?: (bytes: Buffer) => Buffer;
  /** More fields for the header line, such as `parentSession`. */
  header?: object;
  ageMs?: number;
}

export interface Reply {
  text?: string;
  reasoning?: string;
  calls?: readonly { id: string; name: string; input: object }[];
  tokens?: number;
}

type Target = 'next-turn' | 'next-step';

const MODEL = 'demo-chat-4';

/** Appends to a dsh session log, in the shapes of its format version. */
export class SessionWriter {
  private readonly waiting: Record<Target, number> = { 'next-turn': 0, 'next-step': 0 };

  turnOpen = false;

  private constructor(
    readonly id: string,
    readonly path: string,
    private readonly options: Omit<SessionOptions, 'cwd'>,
    public seq = 0,
    private turn = 0,
    private step = 0,
  ) {}

  static create(home: string, options: SessionOptions): SessionWriter {
    const { cwd, version = 0, frame, header, ageMs = 0 } = options;
    const id = `session-${randomUUID()}`;
    const name = `session${version > 0 ? `.v${version}` : ''}.jsonl${frame ? '.zstd' : ''}`;
    const path = join(home, 'sessions', `--${cwd.slice(1).replaceAll('/', '-')}--`, id, name);
    mkdirSync(dirname(path), { recursive: true });
    const writer = new SessionWriter(id, path, { ...options });
    if (version >= 2) writeFileSync(writer.lockPath, '');
    return writer.row({
      type: 'session',
      version,
      id,
      createdAt: Date.now() - ageMs,
      cwd,
      ...header,
    });
  }

  /** Takes up an uncompressed log where it ends. */
  static resume(path: string): SessionWriter {
    const lines = readFileSync(path, 'utf8').trimEnd().split('\n');
    const { id, version } = JSON.parse(lines[0] ?? '') as { id: string; version: number };
    const count = (type: string): number =>
      lines.filter((line) => line.startsWith(`{"type":"${type}"`)).length;
    const turns = count('turn/start');
    const writer = new SessionWriter(id, path, { version }, lines.length - 1, turns);
    writer.turnOpen = turns > count('turn/end');
    return writer;
  }

  get lockPath(): string {
    return join(dirname(this.path), 'session.lock');
  }

  /** Dates the events that follow this long ago. */
  aged(ageMs: number): this {
    this.options.ageMs = ageMs;
    return this;
  }

  row(row: object): this {
    const bytes = Buffer.from(`${JSON.stringify(row)}\n`);
    appendFileSync(this.path, this.options.frame?.(bytes) ?? bytes);
    return this;
  }

  event(type: string, data: object = {}, surfaceOp?: unknown): this {
    return this.row({
      type,
      seq: this.seq++,
      time: Date.now() - (this.options.ageMs ?? 0),
      data,
      surfaceOp,
    });
  }

  title(title: string): this {
    return this.event('session/title', { title });
  }

  queue(text: string, source: object = { kind: 'user' }, target: Target = 'next-turn'): this {
    const start = this.waiting[target]++;
    return this.event('agent/inbox/spliced', { target, start, inserted: [mail(text, source)] });
  }

  /** Opens a turn and its first step. */
  prompt(text: string, source: object = { kind: 'user' }): this {
    this.step = 0;
    this.turnOpen = true;
    this.queue(text, source);
    return this.event('turn/start', { turn: ++this.turn })
      .event('agent/inbox/spliced', {
        target: 'next-turn',
        start: --this.waiting['next-turn'],
        removedCount: 1,
        inserted: [],
      })
      .nextStep()
      .event('user/message', mail(text, source), 'append');
  }

  nextStep(): this {
    return this.event('step/start', { turn: this.turn, step: ++this.step });
  }

  header(
    reason: string,
    { model = MODEL, window = 128_000, system = 'You are a coding agent.', tools = ['bash'] } = {},
  ): this {
    const config = { provider: 'demo', model, reasoningEffort: 'high', maxTokens: 8192 };
    const described = tools.map((name) => ({
      name,
      description: `The ${name} tool.`,
      parameters: { type: 'object' },
    }));
    return this.event('request/header', {
      reason,
      header: { config, system, tools: described },
    }).event('request/context', { model, contextWindow: window });
  }

  reply({ text, reasoning, calls = [], tokens }: Reply): this {
    const content = [
      ...(reasoning === undefined ? [] : [{ type: 'reasoning', text: reasoning }]),
      ...(text === undefined ? [] : [{ type: 'text', text }]),
      ...calls.map(({ id, name, input }) => ({
        type: 'tool-call',
        id,
        name,
        arguments: JSON.stringify(input),
      })),
    ];
    const usage =
      tokens === undefined
        ? undefined
        : {
            inputTokens: tokens % 1000,
            cacheReadTokens: tokens - (tokens % 1000),
            outputTokens: 90,
          };
    return this.event(
      'assistant/message',
      { message: { role: 'assistant', content }, usage },
      'append',
    );
  }

  result(callId: string, text: string, isError = false): this {
    const result = { toolCallId: callId, content: [{ type: 'text', text }], isError };
    const shape =
      (this.options.version ?? 0) >= 4
        ? { role: 'tool', ...result }
        : { role: 'user', content: [{ type: 'tool-result', ...result }] };
    return this.event(
      'tool/result',
      { message: { source: { kind: 'tool', callId }, ...shape } },
      'append',
    );
  }

  end(kind = 'completed', details: object = {}): this {
    this.turnOpen = false;
    return this.event('step/end').event('turn/end', {
      turn: this.turn,
      reason: { kind, ...details },
    });
  }
}

function mail(text: string, source: object): object {
  return { role: 'user', content: [{ type: 'text', text }], source };
}
