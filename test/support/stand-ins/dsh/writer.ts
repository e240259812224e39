import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  SessionWriter as DemoWriter,
  makeSessionFolder,
  userMessage,
  type SessionOptions as DemoOptions,
} from '../../../../src/demo/dsh/writer';

export interface SessionOptions extends Omit<DemoOptions, 'version'> {
  version?: number;
  /** Wraps each batch of lines in a zstd frame. */
  frame?: (bytes: Buffer) => Buffer;
}

/** The demo's writer, for every format version and for compressed logs. */
export class SessionWriter extends DemoWriter {
  private version = 0;
  private frame: SessionOptions['frame'];
  private queuedForStep = 0;

  static override create(home: string, options: SessionOptions) {
    const { cwd, version = 0, frame, ageMs } = options;
    const { id, folder } = makeSessionFolder(home, cwd);
    const name = `session${version > 0 ? `.v${version}` : ''}.jsonl${frame ? '.zstd' : ''}`;
    const writer = new SessionWriter(id, join(folder, name), ageMs);
    Object.assign(writer, { version, frame });
    if (version >= 2) writeFileSync(writer.lockPath, '');
    return writer.writeHeaderLine({ ...options, version });
  }

  /** Dates the events that follow this long ago. */
  aged(ageMs: number) {
    this.ageMs = ageMs;
    return this;
  }

  override row(row: object) {
    if (!this.frame) return super.row(row);
    appendFileSync(this.path, this.frame(Buffer.from(`${JSON.stringify(row)}\n`)));
    return this;
  }

  override queue(
    text: string,
    source: object = { kind: 'user' },
    target: 'next-turn' | 'next-step' = 'next-turn',
  ) {
    if (target === 'next-turn') return super.queue(text, source);
    const inserted = [userMessage(text, source)];
    return this.event('agent/inbox/spliced', { target, start: this.queuedForStep++, inserted });
  }

  protected override resultMessage(result: object) {
    return this.version >= 4 ? { role: 'tool', ...result } : super.resultMessage(result);
  }
}
