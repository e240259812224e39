import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve } from 'node:path';

/** A program and its first arguments. */
export type Command = readonly [program: string, ...args: string[]];

/** The first candidate that can be run. Bare names are looked up on PATH. */
export function findProgram(candidates: readonly string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
  return candidates
    .flatMap((name) =>
      name.includes('/') ? [resolve(name)] : folders.map((folder) => join(folder, name)),
    )
    .find(isProgram);
}

/** The program an environment variable names. A wrong name is an error, never a fallback. */
export function programNamedBy(variable: string): string | undefined {
  const name = process.env[variable];
  if (!name) return undefined;
  const program = findProgram([name]);
  if (!program) throw new Error(`${variable} is "${name}", which is not a program that can run.`);
  return program;
}

/** Runs a program without showing its output. If it fails, the error quotes the end of that. */
export async function run(
  [program, ...args]: Command,
  options: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<void> {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk: Buffer) => (output = (output + chunk.toString()).slice(-4000)));
  }
  await once(child, 'close');
  if (child.exitCode !== 0) throw new Error(`${[program, ...args].join(' ')} failed:\n${output}`);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
