#!/usr/bin/env node
import { createInterface } from 'node:readline/promises';
import { thisMachine } from '../system/machine';
import { runCommand } from './run';

// A reader that stops early, such as `head`, is no error.
process.stdout.on('error', () => undefined);

void runCommand(process.argv.slice(2), {
  machine: thisMachine(),
  startedAt: performance.timeOrigin,
  print: (text) => process.stdout.write(`${text}\n`),
  warn: (text) => process.stderr.write(`${text}\n`),
  ask: process.stdin.isTTY ? ask : null,
}).then((code) => (process.exitCode = code));

async function ask(prompt: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => lines.on('close', () => resolve('')));
  try {
    return await Promise.race([lines.question(prompt).catch(() => ''), closed]);
  } finally {
    lines.close();
  }
}
