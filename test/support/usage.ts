import { readFileSync } from 'node:fs';

/** By this process so far, from any file. */
export function bytesRead() {
  return Number(/rchar: (\d+)/.exec(readFileSync('/proc/self/io', 'utf8'))![1]);
}
