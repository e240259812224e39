import { randomBytes, randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export interface TranscriptOptions {
  cwd: string;
  /** How long ago it begins. Each row is dated a second after the one before, and never after now. */
  ageMs?: number;
  model?: string;
  /** More fields for each row of the conversation, such as `version` or `sessionKind`. */
  fields?: object;
}

export interface Reply {
  text?: string;
  thinking?: string;
  calls?: readonly { id: string; name: string; input: object }[];
  tokens?: number;
}

/** Appends rows to a transcript, as Claude Code 2.1 writes them. */
export class ClaudeWriter {
  private time: number;
  private parentUuid: string | null = null;

  /** `id` is the one that Foundling shows. */
  private constructor(
    readonly id: string,
    readonly path: string,
    private readonly options: TranscriptOptions,
  ) {
    this.time = Date.now() - (options.ageMs ?? 0);
    mkdirSync(dirname(path), { recursive: true });
  }

  static create(home: string, options: TranscriptOptions): ClaudeWriter {
    const id = randomUUID();
    const project = options.cwd.replace(/[^A-Za-z\d]/g, '-');
    return new ClaudeWriter(id, join(home, 'projects', project, `${id}.jsonl`), options);
  }

  /** Begins the transcript of the subagent that the call `toolUseId` starts. */
  subagent(description: string, toolUseId: string): ClaudeWriter {
    const agentId = `a${randomBytes(8).toString('hex')}`;
    const stem = join(this.path.replace(/\.jsonl$/, ''), 'subagents', `agent-${agentId}`);
    const child = new ClaudeWriter(`${this.id}/${agentId}`, `${stem}.jsonl`, {
      ...this.options,
      ageMs: Date.now() - this.time,
      fields: { ...this.options.fields, isSidechain: true, agentId },
    });
    writeFileSync(`${stem}.meta.json`, JSON.stringify({ description, toolUseId }));
    return child;
  }

  /** Lets time pass, as while a subagent works. */
  pause(milliseconds: number): this {
    this.time = Math.min(this.time + milliseconds, Date.now());
    return this;
  }

  /** Writes a row that is not part of the conversation, such as a title. */
  note(type: string, fields: object = {}): this {
    const row = { type, ...fields, sessionId: this.id.split('/')[0] };
    appendFileSync(this.path, `${JSON.stringify(row)}\n`);
    return this;
  }

  /** Writes such a row with a time, as for a queued message. */
  event(type: string, fields: object = {}): this {
    return this.note(type, { timestamp: new Date(this.pause(1000).time).toISOString(), ...fields });
  }

  /** Writes a row of the conversation. */
  row(type: 'user' | 'assistant' | 'attachment' | 'system', fields: object): this {
    const { cwd, fields: common } = this.options;
    const { parentUuid } = this;
    const uuid = (this.parentUuid = randomUUID());
    return this.event(type, { parentUuid, uuid, cwd, version: '2.1.358', ...common, ...fields });
  }

  title(aiTitle: string): this {
    return this.note('ai-title', { aiTitle });
  }

  prompt(content: string, fields: object = { permissionMode: 'default' }): this {
    return this.row('user', { message: { role: 'user', content }, ...fields });
  }

  /** Writes a row for each block, with the same id and usage in all. */
  reply({ text, thinking, calls = [], tokens = 12_000 }: Reply): this {
    const { model: requestedModel = 'demo-sonnet-5' } = this.options;
    const message = {
      id: `msg_${randomBytes(11).toString('hex')}`,
      role: 'assistant',
      model: requestedModel.replace('[1m]', ''),
      stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn',
      usage: {
        input_tokens: tokens % 100,
        cache_read_input_tokens: tokens - (tokens % 100),
        output_tokens: 120,
      },
    };
    const blocks = [
      ...(thinking === undefined ? [] : [{ type: 'thinking', thinking }]),
      ...(text === undefined ? [] : [{ type: 'text', text }]),
      ...calls.map((call) => ({ type: 'tool_use', ...call })),
    ];
    for (const block of blocks)
      this.row('assistant', { message: { ...message, content: [block] }, requestedModel });
    return this;
  }

  result(callId: string, content: string, toolUseResult: object = {}): this {
    const block = { type: 'tool_result', tool_use_id: callId, content };
    return this.row('user', { message: { role: 'user', content: [block] }, toolUseResult });
  }

  /** Writes a failed model call. `error` is Claude Code's label, such as `rate_limit`. */
  failure(error: string, text: string, fields: object = {}): this {
    const message = { id: randomUUID(), model: '<synthetic>', content: [{ type: 'text', text }] };
    return this.row('assistant', { message, isApiErrorMessage: true, error, ...fields });
  }

  compact(summary: string): this {
    return this.row('system', { subtype: 'compact_boundary' }).prompt(summary, {
      isCompactSummary: true,
    });
  }
}
