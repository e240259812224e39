import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';

/** Runs the built `foundling watch` in a scratch home, whose `bin` comes first on its `PATH`. */
export function startWatch(home: string, options: string[], onLine: (line: string) => void) {
  const child = spawn(process.execPath, [resolve('dist/cli.js'), 'watch', ...options], {
    env: { HOME: home, PATH: `${join(home, 'bin')}:/usr/bin:/bin` },
    cwd: home,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let warnings = '';
  child.stderr.on('data', (data) => (warnings += data));
  const closed = once(child, 'close');
  createInterface(child.stdout).on('line', onLine);
  return {
    pid: child.pid!,
    /** Throws if it had already ended by itself. */
    async kill(signal: NodeJS.Signals) {
      if (!child.kill(signal))
        throw new Error(`watch had ended, with code ${child.exitCode}: ${warnings}`);
      await closed;
    },
  };
}
