#!/usr/bin/env node
import { fstatSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { errorCode, systemReason } from '../system/errors';
import { logTo } from '../system/log';
import { thisMachine } from '../system/machine';
import { runCommand } from './run';
import { EXIT } from './terminal';

let outputLost = false;
let showsLog = false;
let showsProgress = false;
const closed = new AbortController();
process.stdout.on('error', loseOutput);
// An error on standard error cannot be reported anywhere, so it is ignored.
process.stderr.on('error', () => undefined);

void runCommand(process.argv.slice(2), {
  machine: thisMachine(logTo((level, line) => showsLog && warn(`${level}: ${line}`))),
  showLog: () => (showsLog = true),
  startedAt: performance.timeOrigin,
  // A terminal that has no size gives 0.
  columns: (process.stdout.isTTY && process.stdout.columns) || undefined,
  print,
  warn,
  progress: process.stderr.isTTY ? progress : undefined,
  closed: closed.signal,
  input: () => process.stdin,
  ask: process.stdin.isTTY ? ask : null,
}).then((code) => (process.exitCode = outputLost ? EXIT.error : code));

function print(text: string): void {
  progress(null);
  try {
    // `process.stdout` drops the rest of a short write to a file, as when the disk fills.
    if (fstatSync(1).isFile()) writeFileSync(1, `${text}\n`);
    else process.stdout.write(`${text}\n`);
  } catch (error) {
    loseOutput(error);
  }
}

function progress(text: string | null): void {
  if (showsProgress || text !== null) process.stderr.write(`\r\x1b[K${text ?? ''}`);
  showsProgress = text !== null;
}

function warn(text: string): void {
  progress(null);
  process.stderr.write(`${text}\n`);
}

function loseOutput(error: unknown): void {
  closed.abort();
  // A reader that stops early, such as `head`, is no error.
  if (errorCode(error) === 'EPIPE' || outputLost) return;
  outputLost = true;
  process.exitCode = EXIT.error;
  warn(`foundling: the output cannot be written: ${systemReason(error)}`);
}

async function ask(prompt: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => lines.on('close', () => resolve('')));
  try {
    return await Promise.race([lines.question(prompt).catch(() => ''), closed]);
  } finally {
    lines.close();
  }
}
