import { readFileSync } from 'node:fs';

/** How many bytes this process has read so far, from any file. */
export function bytesRead() {
  return Number(/rchar: (\d+)/.exec(readFileSync('/proc/self/io', 'utf8'))![1]);
}
