import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';

test('npm start ends when the shell that npm ran it in is killed', async () => {
  const script = `const alive = setTimeout(() => {}, 50_000);
    require('./scripts/editor/interrupt.ts').untilInterrupted().then(() => (clearTimeout(alive), console.log('ended')));
    console.log('ready');`;
  const command = ['-c', '"$@"; true', 'sh', process.execPath, '--import', 'tsx', '-e', script];
  const shell = spawn('/bin/sh', command, { env: {}, stdio: ['ignore', 'pipe', 'inherit'] });
  let output = '';
  shell.stdout.on('data', (chunk) => (output += chunk));
  await once(shell.stdout, 'data');
  shell.kill();
  await once(shell, 'close');
  expect(output).toBe('ready\nended\n');
});
