/** Remembers what programs say of themselves, since many agents may need a route at once. */

import { changeTokenOfPaths } from '../../system/files';

/** A version manager's shim stays the same when the program behind it changes. */
const KEPT_MS = 10 * 60_000;

/** The answers to one question, such as `--version`, by program. */
export class Probe<T> {
  private readonly known = new Map<string, { token: string; at: number; answer: Promise<T> }>();

  /** Calls `ask`, unless it has been called lately for this very file. A failure is not remembered. */
  of(program: string, ask: () => Promise<T>): Promise<T> {
    const token = changeTokenOfPaths([program]);
    const known = this.known.get(program);
    if (known?.token === token && Math.abs(Date.now() - known.at) < KEPT_MS) return known.answer;
    const answer = ask();
    this.known.set(program, { token, at: Date.now(), answer });
    answer.catch(() => this.known.delete(program));
    return answer;
  }
}
