import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** Holds the real lock until it is killed, or its parent ends. */
export async function lockHolder(path: string) {
  const holder = spawn('flock', ['-F', path, 'sh', '-c', 'echo; exec cat']);
  await once(holder.stdout, 'data');
  return holder;
}
