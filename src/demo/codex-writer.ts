/** Writes rollouts in the shape that Codex gives them, for the demo, the tests and the benchmark. */

import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';

const MODEL = 'gpt-5.5';
const WINDOW = 258_400;
const OUTPUT_TOKENS = 120;

export interface RolloutOptions {
  cwd: string;
  /** How long ago its first row was written. */
  ageMs?: number;
  /** The time between two rows. */
  stepMs?: number;
  /** Writes as releases before the writer lock did: no ordinals, usage records or errors. */
  old?: boolean;
  /** The thread that this rollout replaces the earlier one of, as after a revert. */
  reverts?: string;
  /** Fields for the header, and for each turn's context. */
  header?: object;
  settings?: object;
}

export class RolloutWriter {
  readonly id: string;
  readonly path: string;
  /** The time of the newest row. */
  time: number;
  turnId = '';
  private ordinal = 0;
  private spent = 0;
  private lastAnswer: string | null = null;

  constructor(
    private readonly home: string,
    private readonly options: RolloutOptions,
  ) {
    const { cwd, ageMs = 0, old, reverts, header } = options;
    this.time = Date.now() - ageMs;
    const rolloutId = uuidAt(this.time);
    this.id = reverts ?? rolloutId;
    const stamp = new Date(this.time).toISOString().slice(0, 19).replaceAll(':', '-');
    const name = `rollout-${stamp}-${reverts ? `${reverts}_` : ''}${rolloutId}.jsonl`;
    this.path = join(home, 'sessions', ...stamp.slice(0, 10).split('-'), name);
    mkdirSync(dirname(this.path), { recursive: true });
    this.row('session_meta', {
      session_id: this.id,
      id: this.id,
      cwd,
      cli_version: old ? '0.142.3' : '0.177.3',
      source: 'cli',
      model_provider: 'openai',
      ...header,
    });
  }

  /** Begins a subagent that only its root can message. */
  subagent(task: string, nickname: string, header?: object): RolloutWriter {
    return new RolloutWriter(this.home, {
      ...this.options,
      ageMs: Date.now() - this.time,
      header: {
        session_id: this.id,
        parent_thread_id: this.id,
        source: { subagent: { thread_spawn: { parent_thread_id: this.id } } },
        agent_path: `/root/${task}`,
        agent_nickname: nickname,
        multi_agent_version: 'v2',
        ...header,
      },
    });
  }

  title(title: string): this {
    const line = { id: this.id, thread_name: title, updated_at: new Date(this.time) };
    appendFileSync(join(this.home, 'session_index.jsonl'), `${JSON.stringify(line)}\n`);
    return this;
  }

  row(type: string, payload: object): this {
    this.time += this.options.stepMs ?? 10;
    const ordinal = this.options.old ? undefined : this.ordinal++;
    const row = { timestamp: new Date(this.time), ordinal, type, payload };
    appendFileSync(this.path, `${JSON.stringify(row)}\n`);
    return this;
  }

  event(type: string, fields: object = {}): this {
    return this.row('event_msg', { type, turn_id: this.turnId, ...fields });
  }

  item(type: string, fields: object): this {
    return this.row('response_item', { type, ...fields });
  }

  message(role: string, text: string): this {
    const type = role === 'assistant' ? 'output_text' : 'input_text';
    return this.item('message', { role, content: [{ type, text }] });
  }

  startTurn(): this {
    this.turnId = uuidAt(this.time);
    this.lastAnswer = null;
    return this.event('task_started', { model_context_window: WINDOW }).row('turn_context', {
      turn_id: this.turnId,
      cwd: this.options.cwd,
      model: MODEL,
      approval_policy: 'on-request',
      approvals_reviewer: 'user',
      sandbox_policy: { type: 'workspace-write', network_access: false },
      active_permission_profile: { id: ':workspace' },
      ...this.options.settings,
    });
  }

  /** Starts a turn with a person's prompt. */
  prompt(text: string): this {
    this.startTurn().message('user', text);
    return this.options.old
      ? this.event('user_message', { message: text })
      : this.event('item_completed', { item: { type: 'UserMessage', content: [{ text }] } });
  }

  mail(author: string, text: string): this {
    return this.item('agent_message', { author, content: [{ type: 'input_text', text }] });
  }

  think(text: string): this {
    return this.item('reasoning', { summary: [{ type: 'summary_text', text }] });
  }

  call(id: string, input: object, name = 'exec_command'): this {
    return this.item('function_call', { call_id: id, name, arguments: JSON.stringify(input) });
  }

  result(id: string, output: string): this {
    return this.item('function_call_output', { call_id: id, output });
  }

  /** Writes a shell call, its usage and its result. */
  run(cmd: string, output: string, tokens: number): this {
    const id = `call_${randomBytes(6).toString('hex')}`;
    return this.call(id, { cmd }).record(tokens).result(id, output).count(tokens);
  }

  answer(text: string, tokens: number): this {
    this.lastAnswer = text;
    return this.message('assistant', text).record(tokens).count(tokens);
  }

  /** Writes the usage that follows a response at once. */
  record(tokens: number): this {
    this.spent += tokens + OUTPUT_TOKENS;
    if (this.options.old) return this;
    return this.row('token_usage_record', {
      turn_id: this.turnId,
      response_id: `resp_${this.spent}`,
      model: MODEL,
      usage: { input_tokens: tokens, total_tokens: tokens + OUTPUT_TOKENS },
    });
  }

  /** Writes the usage that follows a response's tools, and is repeated on retries. */
  count(tokens: number, total = tokens + OUTPUT_TOKENS, limits: object | null = null): this {
    const info = {
      total_token_usage: { total_tokens: this.spent },
      last_token_usage: { input_tokens: tokens, total_tokens: total },
      model_context_window: WINDOW,
    };
    return this.row('event_msg', { type: 'token_count', info, rate_limits: limits });
  }

  end(error?: { message: string; codex_error_info: unknown }): this {
    return this.event('task_complete', {
      last_agent_message: error ? null : this.lastAnswer,
      error: this.options.old ? undefined : error,
    });
  }
}

/** Returns a version 7 UUID, which sorts by its time. */
function uuidAt(time: number): string {
  const digits = `${Math.floor(time).toString(16).padStart(12, '0')}7${randomBytes(10).toString('hex')}`;
  return digits.replace(/^(.{8})(.{4})(.{4}).(.{3})(.{12}).*/, '$1-$2-$3-8$4-$5');
}
