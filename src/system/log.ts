/**
 * Foundling's own log. A line may name agents, sources and programs by id or path, and give reasons.
 * It must never hold a secret, an agent's name, or any text of a message, a prompt or a tool call.
 */
export type Log = Readonly<Record<LogLevel, (line: string) => void>>;

/** `info` tells the story of alarms and revivals, `warn` what was passed over, and `debug` the rest. */
export type LogLevel = 'debug' | 'info' | 'warn' | 'error';

/** A log that passes each line to `write`. Control characters become spaces, since ids can hold any. */
export function logTo(write: (level: LogLevel, line: string) => void): Log {
  const at =
    (level: LogLevel) =>
    (line: string): void =>
      write(level, line.replace(/[\p{Cc}\p{Bidi_Control}]+/gu, ' '));
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

export const NO_LOG: Log = logTo(() => undefined);

const onceLogs = new WeakMap<Log, Log>();

/** Writes a warning unless `log` has had it, for code that lives too briefly to keep an `eachLineOnce`. */
export function warnOnce(log: Log, line: string): void {
  const once = onceLogs.get(log) ?? eachLineOnce(log);
  onceLogs.set(log, once);
  once.warn(line);
}

/** Passes each distinct line on to `log` only the first time, for code that runs at every poll. */
export function eachLineOnce(log: Log): Log {
  const written = new Set<string>();
  return logTo((level, line) => {
    if (!written.has(line)) log[level](line);
    written.add(line);
  });
}
