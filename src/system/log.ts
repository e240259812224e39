/**
 * Foundling's own log. A line may name agents, sources and programs by id or path, and give reasons.
 * It must never hold a secret, an agent's name, or any text of a message, a prompt or a tool call.
 */
export type Log = Readonly<Record<LogLevel, (line: string) => void>>;

/** `info` tells the story of alarms and revivals, `warn` what was passed over, and `debug` the rest. */
export type LogLevel = 'debug' | 'info' | 'warn' | 'error';

export function logTo(write: (level: LogLevel, line: string) => void): Log {
  return {
    debug: (line) => write('debug', line),
    info: (line) => write('info', line),
    warn: (line) => write('warn', line),
    error: (line) => write('error', line),
  };
}

export const NO_LOG: Log = logTo(() => undefined);

/** Passes each distinct line on to `log` only the first time, for code that runs at every poll. */
export function eachLineOnce(log: Log): Log {
  const written = new Set<string>();
  return logTo((level, line) => {
    if (!written.has(line)) log[level](line);
    written.add(line);
  });
}
