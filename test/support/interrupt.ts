/**
 * Preloaded into the command. It counts the steps that change anything outside the process, and at
 * the one that `INTERRUPT` names (such as `kill:7`) it dies, or finds the disk full from then on.
 */

import childProcess from 'node:child_process';
import fs from 'node:fs';

const [interruption, chosen] = (process.env.INTERRUPT ?? '').split(':');
let steps = 0;

function step() {
  if (++steps === Number(chosen) && interruption === 'kill') process.kill(process.pid, 'SIGKILL');
}

for (const name of ['writeFileSync', 'appendFileSync', 'renameSync', 'rmSync'] as const) {
  const real = fs[name] as (...args: any[]) => void;
  (fs as any)[name] = (path: string, data: any, ...rest: unknown[]) => {
    step();
    if (interruption !== 'full' || steps < Number(chosen) || !name.includes('File'))
      return real(path, data, ...rest);
    // A full disk can take the start of a write.
    real(path, data.slice(0, data.length / 2), ...rest);
    throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
  };
}

const { spawn } = childProcess;
(childProcess as any).spawn = (program: string, args: string[], options: object) => {
  if (!args.includes('message') && !args.includes('advance')) return spawn(program, args, options);
  step();
  const child = spawn(program, args, options);
  step();
  return child.on('exit', step);
};

const write = process.stdout.write.bind(process.stdout);
process.stdout.write = (text: string) => (step(), write(text));

process.on('exit', () => process.stderr.write(`steps: ${steps}\n`));
