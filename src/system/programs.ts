import { spawn } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { decode, statOf } from './files';
import type { Environment } from './paths';

export interface Finished {
  /** Null if a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  env: Environment;
  timeoutMs: number;
  input?: string;
  cwd?: string;
}

/** It began and was cut short, so it may have done part of its work. */
export class Unfinished extends Error {}

/** A program that detaches a child may leave it holding our pipes. */
const PIPE_DRAIN_MS = 250;

/** Runs a program with no shell. Rejects if it cannot start or outlasts its time. */
export function run(
  program: string,
  args: readonly string[],
  options: RunOptions,
): Promise<Finished> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { env: options.env, cwd: options.cwd, windowsHide: true });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    const release = (): void => {
      clearTimeout(timer);
      child.stdout.destroy();
      child.stderr.destroy();
    };
    let timer = setTimeout(() => {
      reject(new Unfinished(`${program} did not finish within ${options.timeoutMs / 1000} s`));
      child.kill('SIGKILL');
    }, options.timeoutMs);
    child.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
    child.on('error', reject);
    child.on('exit', () => {
      clearTimeout(timer);
      // The extra turn of the loop reads what arrived while this thread was busy.
      timer = setTimeout(() => setImmediate(release), PIPE_DRAIN_MS);
    });
    child.on('close', (code) => {
      release();
      resolve({
        code,
        stdout: decode(Buffer.concat(stdout)),
        stderr: decode(Buffer.concat(stderr)),
      });
    });
    // A program that exits without reading its input is judged by its exit code.
    child.stdin.on('error', () => undefined).end(options.input);
  });
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statOf(path)?.isFile() ?? false;
  } catch {
    return false;
  }
}

/** Relative entries are left out: they would resolve inside whatever folder is open. */
export function searchPath(env: Environment, extra: readonly string[] = []): string[] {
  return [...new Set([...(env.PATH ?? '').split(delimiter), ...extra])].filter(isAbsolute);
}

export function findPrograms(name: string, directories: readonly string[]): string[] {
  const file = process.platform === 'win32' ? `${name}.exe` : name;
  return directories.map((directory) => join(directory, file)).filter(isExecutable);
}

/** For the system's own tools, which an editor's PATH may leave out. */
export async function runSystemTool(
  name: string,
  args: readonly string[],
  options: RunOptions,
): Promise<Finished> {
  const [program] = findPrograms(name, searchPath(options.env, ['/bin', '/usr/sbin', '/sbin']));
  if (!program) throw new Error(`${name} was not found`);
  return run(program, args, options);
}
