import type { Namespace } from './workspace';

/** Every detached driver on Linux says this as it starts, and again after each tool step. */
export const SETPGID = 'setpgid: Operation not permitted (os error 1)';

/** A log line that reports nothing fatal. */
export function notice(engine: Namespace, text: string): string {
  return engine === 'litany' ? `litany: notice: ${text}` : `lernie: ${text}`;
}
