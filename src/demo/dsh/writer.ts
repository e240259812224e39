import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export interface SessionOptions {
  cwd: string;
  /** The log's format version. */
  version: number;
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

const MODEL = 'demo-chat-4';

/** Appends to an uncompressed dsh session log of format version 2 or 3. */
export class SessionWriter {
  /** How many messages wait for the next turn. */
  protected queued = 0;
  turnOpen = false;

  protected constructor(
    readonly id: string,
    readonly path: string,
    protected ageMs = 0,
    public seq = 0,
    private turn = 0,
    private step = 0,
  ) {}

  static create(home: string, options: SessionOptions): SessionWriter {
    const { id, folder } = makeSessionFolder(home, options.cwd);
    const path = join(folder, `session.v${options.version}.jsonl`);
    const writer = new SessionWriter(id, path, options.ageMs);
    writeFileSync(writer.lockPath, '');
    return writer.writeHeaderLine(options);
  }

  /** Continues an uncompressed log from its end. */
  static resume(path: string): SessionWriter {
    const lines = readFileSync(path, 'utf8').trimEnd().split('\n');
    const { id } = JSON.parse(lines[0] ?? '') as { id: string };
    const count = (type: string): number =>
      lines.filter((line) => line.startsWith(`{"type":"${type}"`)).length;
    const turns = count('turn/start');
    const writer = new SessionWriter(id, path, 0, lines.length - 1, turns);
    writer.turnOpen = turns > count('turn/end');
    return writer;
  }

  get lockPath(): string {
    return join(dirname(this.path), 'session.lock');
  }

  row(row: object): this {
    appendFileSync(this.path, `${JSON.stringify(row)}\n`);
    return this;
  }

  event(type: string, data: object = {}, surfaceOp?: unknown): this {
    return this.row({
      type,
      seq: this.seq++,
      time: Date.now() - this.ageMs,
      data,
      surfaceOp,
    });
  }

  title(title: string): this {
    return this.event('session/title', { title });
  }

  /** Leaves a message in the inbox for the next turn. */
  queue(text: string, source: object = { kind: 'user' }): this {
    const inserted = [userMessage(text, source)];
    return this.event('agent/inbox/spliced', {
      target: 'next-turn',
      start: this.queued++,
      inserted,
    });
  }

  /** Opens a turn and its first step. */
  prompt(text: string, source: object = { kind: 'user' }): this {
    this.step = 0;
    this.turnOpen = true;
    this.queue(text, source);
    return this.event('turn/start', { turn: ++this.turn })
      .event('agent/inbox/spliced', {
        target: 'next-turn',
        start: --this.queued,
        removedCount: 1,
        inserted: [],
      })
      .nextStep()
      .event('user/message', userMessage(text, source), 'append');
  }

  nextStep(): this {
    return this.event('step/start', { turn: this.turn, step: ++this.step });
  }

  /** Records a request's header and context window. */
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
    const message = { source: { kind: 'tool', callId }, ...this.resultMessage(result) };
    return this.event('tool/result', { message }, 'append');
  }

  end(kind = 'completed', details: object = {}): this {
    this.turnOpen = false;
    return this.event('step/end').event('turn/end', {
      turn: this.turn,
      reason: { kind, ...details },
    });
  }

  protected writeHeaderLine({ version, cwd, header }: SessionOptions): this {
    const createdAt = Date.now() - this.ageMs;
    return this.row({ type: 'session', version, id: this.id, createdAt, cwd, ...header });
  }

  protected resultMessage(result: object): object {
    return { role: 'user', content: [{ type: 'tool-result', ...result }] };
  }
}

/** Makes the folder of a new session, where dsh would put it. */
export function makeSessionFolder(home: string, cwd: string): { id: string; folder: string } {
  const id = `session-${randomUUID()}`;
  const folder = join(home, 'sessions', `--${cwd.slice(1).replaceAll('/', '-')}--`, id);
  mkdirSync(folder, { recursive: true });
  return { id, folder };
}

export function userMessage(text: string, source: object): object {
  return { role: 'user', content: [{ type: 'text', text }], source };
}
