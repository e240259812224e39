import { readFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** How many bytes this process has read so far, from any file. */
export function bytesRead() {
  return Number(/rchar: (\d+)/.exec(readFileSync('/proc/self/io', 'utf8'))![1]);
}

let collector: (() => void) | undefined;

export function collectGarbage() {
  setFlagsFromString('--expose-gc');
  (collector ??= runInNewContext('gc'))();
}
