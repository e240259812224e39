import { mkdirSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';

/** Writes an executable that stands in for the engine, and returns its path. */
export function installStandIn(binDir: string, bundlePath: string, name = 'litany'): string {
  const launcher = resolve(binDir, name);
  const script = [
    '#!/bin/sh',
    // Inside desktop VS Code, the only Node there is to count on is Electron.
    'export ELECTRON_RUN_AS_NODE=1',
    `exec ${quoted(process.execPath)} ${quoted(resolve(bundlePath))} "$@"\n`,
  ];
  mkdirSync(binDir, { recursive: true });
  writeFileSync(launcher, script.join('\n'), { mode: 0o755 });
  return launcher;
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
