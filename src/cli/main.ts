#!/usr/bin/env node
import { thisMachine } from '../system/machine';
import { runCommand } from './run';

// A reader that stops early, such as `head`, is no error.
process.stdout.on('error', () => undefined);

void runCommand(process.argv.slice(2), {
  machine: thisMachine(),
  startedAt: performance.timeOrigin,
  print: (text) => process.stdout.write(`${text}\n`),
  warn: (text) => process.stderr.write(`${text}\n`),
}).then((code) => (process.exitCode = code));
