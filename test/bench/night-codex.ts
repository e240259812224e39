/**
 * A Codex light enough to run 200 times over. Each driver is a real process, which holds its
 * thread's real lock. The benchmark plays the model, and writes the rollout on the driver's behalf.
 */

import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, openSync, readFileSync, readdirSync } from 'node:fs';
import { statSync, symlinkSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

/** It keeps its message before it asks for the lock, so that one sent twice is always counted. */
const LAUNCHER = `#!/bin/sh
for word; do id=$last; last=$word; done
cd "$HOME/stand-in"
cat > "messages/$id.$$"
exec flock -n -F "$HOME/.codex/thread-writer-locks/$id.lock" ./codex exec "$id"
`;
/** Nothing is ever written to `lifeline`, so a driver ends when killed, or with the benchmark. */
const DRIVER = 'echo "$1 $$" > started; read line < lifeline';

export interface Message {
  id: string;
  text: string;
  at: number;
}

/** `onDriver` hears of each driver once it holds its lock, whoever started it. */
export function installCodex(home: string, onDriver: (message: Message, pid: number) => void) {
  const folder = join(home, 'stand-in');
  const program = join(home, 'bin/codex');
  for (const path of ['bin', 'stand-in/messages', '.codex/thread-writer-locks'])
    mkdirSync(join(home, path), { recursive: true });
  writeFileSync(program, LAUNCHER, { mode: 0o755 });
  symlinkSync('/bin/sh', join(folder, 'codex'));
  writeFileSync(join(folder, 'exec'), DRIVER);
  execFileSync('mkfifo', ['started', 'lifeline'], { cwd: folder });
  const [started, lifeline] = ['started', 'lifeline'].map(
    (name) => new Socket({ fd: openSync(join(folder, name), 'r+'), writable: false }),
  );
  const read = (name: string): Message => {
    const path = join(folder, 'messages', name);
    return { id: name.split('.')[0], text: readFileSync(path, 'utf8'), at: statSync(path).mtimeMs };
  };
  createInterface(started).on('line', (line) =>
    onDriver(read(line.replace(' ', '.')), Number(line.split(' ')[1])),
  );
  return {
    /** Starts a turn, as a person's script would. */
    run(id: string, text: string) {
      const env = { HOME: home, PATH: '/usr/bin:/bin' };
      const args = ['exec', 'resume', id, '-'];
      spawn(program, args, { env, stdio: ['pipe', 'ignore', 'ignore'] }).stdin.end(text);
    },
    /** Every message that any run of the program was given. */
    messages: () => readdirSync(join(folder, 'messages')).map(read),
    /** Ends every driver. */
    close: () => [started, lifeline].forEach((pipe) => pipe.destroy()),
  };
}
