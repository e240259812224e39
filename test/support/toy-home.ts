import { appendFileSync, mkdirSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';

const MONTH = 30 * 24 * 3_600_000;

/** A log of the toy harness, whose rows are dated a month ago and a millisecond apart. */
export class ToyLog {
  readonly path: string;
  private time = Date.now() - MONTH;

  constructor(
    home: string,
    readonly id: string,
    { day = '2026/01/02', header = {} } = {},
  ) {
    this.path = join(home, '.toy/turns', day, `${id}.jsonl`);
    mkdirSync(dirname(this.path), { recursive: true });
    this.add('session', '', { name: id, ...header });
  }

  line(type: string, text = '', more: object = {}) {
    return `${JSON.stringify({ type, text, at: this.time++, ...more })}\n`;
  }

  add(type: string, text = '', more: object = {}) {
    return this.write(this.line(type, text, more));
  }

  turn(text = 'Hello.') {
    return this.add('prompt', text).add('reply', `Answer to ${text}`, { tokens: 100 });
  }

  write(bytes: string | Buffer) {
    appendFileSync(this.path, bytes);
    utimesSync(this.path, new Date(this.time), new Date(this.time));
    return this;
  }
}
