import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Disk } from './disk';
import {
  DEFAULT_MODEL,
  blocksOf,
  errorEvents,
  finishEvents,
  openingEvents,
  type Block,
  type ProviderError,
  type Reply,
} from './response';

/** One model call's folder, `steps/<id>/NNN`. As created, it is a call killed before any response. */
export class Step {
  readonly responsePath: string;
  readonly model: string;
  readonly blocks: readonly Block[];
  private readonly startedAt: string;

  constructor(
    private readonly disk: Disk,
    readonly path: string,
    private readonly commit: string,
    readonly reply: Reply,
  ) {
    this.responsePath = join(path, 'response.json');
    this.model = reply.model ?? DEFAULT_MODEL;
    this.blocks = blocksOf(reply);
    this.startedAt = disk.timestamp();
    this.write('request.json', { max_tokens: 4096, messages: [], model: this.model });
    disk.append(this.responsePath, '');
    disk.append(join(path, 'stderr.log'), '');
    disk.append(join(path, 'staging.json'), '{"content":[');
  }

  /** Writes the reply without its ending. Left there, the call was killed mid-stream. */
  stream(): this {
    return this.events(openingEvents(this.model, this.blocks, this.reply.usage));
  }

  /** Ends the response, by default as the reply's content implies. */
  finish(reason?: string): this {
    const callsTools = this.blocks.some((block) => block.type === 'tool_use');
    return this.events(finishEvents(reason ?? (callsTools ? 'tool_use' : 'stop'))).close();
  }

  /** Records that the call has returned. */
  close(): this {
    rmSync(join(this.path, 'staging.json'), { force: true });
    this.write('meta.json', {
      commit: this.commit,
      started_at: this.startedAt,
      ended_at: this.disk.timestamp(),
    });
    return this;
  }

  /** Ends this attempt with an error. A retry may follow in the same file. */
  fail(error: ProviderError): this {
    return this.events(errorEvents(error));
  }

  events(events: readonly object[]): this {
    const lines = events.map((event) => `${JSON.stringify(event)}\n`);
    this.disk.append(this.responsePath, lines.join(''));
    return this;
  }

  private write(name: string, value: object): void {
    this.disk.write(join(this.path, name), JSON.stringify(value, null, 2));
  }
}
