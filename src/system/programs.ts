import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { Countdown } from './clock';
import { errorCode, systemReason } from './errors';
import { statOf } from './files';
import type { Environment } from './paths';
import { decode } from './read';
import { behindShim, fileNamesOf, isBatchFile, type Invocation } from './windows-programs';

export interface ProgramResult {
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

/** The program started and was then killed, so it may have done part of its work. */
export class InterruptedError extends Error {}

/** How long output is awaited after a program exits. A child that it detached may keep its pipes open. */
const PIPE_DRAIN_MS = 250;

/** The limit on standard output and standard error together. */
const OUTPUT_LIMIT_MB = 64;

/** What to start so that `program` gets `args` with no shell. Throws for a batch file that needs one. */
export function invocationOf(
  program: string,
  args: readonly string[],
  env: Environment,
): Invocation {
  if (process.platform !== 'win32' || !isBatchFile(program)) return { program, args: [...args] };
  const behind = behindShim(
    program,
    () => findPrograms('node.exe', [dirname(program), ...searchPath(env)])[0],
  );
  return { program: behind.program, args: [...behind.args, ...args] };
}

/** Starts a program with no shell. Rejects if it cannot start. */
export async function startProgram(
  program: string,
  args: readonly string[],
  { env, cwd }: Pick<RunOptions, 'env' | 'cwd'>,
): Promise<ChildProcessWithoutNullStreams> {
  try {
    const started = invocationOf(program, args, env);
    const child = spawn(started.program, started.args, { env, cwd, windowsHide: true });
    await once(child, 'spawn');
    // A program that exits without reading its input is judged by its exit code.
    child.stdin.on('error', () => undefined);
    return child;
  } catch (cause) {
    const error = new Error(`${program} could not be started: ${systemReason(cause)}`, { cause });
    throw Object.assign(error, { code: errorCode(cause) });
  }
}

/** Closes our ends of its pipes, which a child of its own could keep open for ever. */
export function closePipes(child: ChildProcessWithoutNullStreams): void {
  for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
}

/** Runs a program with no shell. Rejects if it cannot start, outlasts its time or prints too much. */
export async function run(
  program: string,
  args: readonly string[],
  options: RunOptions,
): Promise<ProgramResult> {
  const child = await startProgram(program, args, options);
  return new Promise((resolve, reject) => {
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    let room = OUTPUT_LIMIT_MB * 1024 * 1024;
    let drain: NodeJS.Timeout | undefined;
    const cutShort = (why: string): void => {
      reject(new InterruptedError(`${program} ${why}`));
      stdout.length = stderr.length = 0;
      child.kill('SIGKILL');
      closePipes(child);
    };
    const keepIn = (chunks: Buffer[]) => (chunk: Buffer) => {
      room -= chunk.length;
      if (room < 0) cutShort(`printed more than the limit of ${OUTPUT_LIMIT_MB} MB`);
      else chunks.push(chunk);
    };
    const countdown = new Countdown(options.timeoutMs, () =>
      cutShort(`did not finish within ${options.timeoutMs / 1000} s`),
    );
    countdown.start();
    child.stdout.on('data', keepIn(stdout));
    child.stderr.on('data', keepIn(stderr));
    child.on('error', reject);
    child.on('exit', () => {
      countdown.cancel();
      // The extra turn of the loop reads what arrived while this thread was busy.
      drain = setTimeout(() => setImmediate(closePipes, child), PIPE_DRAIN_MS);
    });
    child.on('close', (code) => {
      clearTimeout(drain);
      resolve({
        code,
        stdout: decode(Buffer.concat(stdout)),
        stderr: decode(Buffer.concat(stderr)),
      });
    });
    child.stdin.end(options.input);
  });
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statOf(path)?.isFile() ?? false;
  } catch {
    return false;
  }
}

/** The folders of PATH, then `extra`. Relative ones are left out: they would resolve in the open folder. */
export function searchPath(env: Environment, extra: readonly string[] = []): string[] {
  return [...new Set([...(env.PATH ?? '').split(delimiter), ...extra])].filter(isAbsolute);
}

/** Every executable of that name in `directories`, in their order. */
export function findPrograms(
  name: string,
  directories: readonly string[],
  env: Environment = {},
): string[] {
  return directories.flatMap((directory) => programsAt(join(directory, name), env));
}

/** `path` if it is an executable. On Windows, the executables that it names with or without an extension. */
export function programsAt(path: string, env: Environment): string[] {
  return (process.platform === 'win32' ? fileNamesOf(path, env) : [path]).filter(isExecutable);
}

/** Runs one of the system's own tools, even if the editor's PATH leaves out its folder. */
export async function runSystemTool(
  name: string,
  args: readonly string[],
  options: RunOptions,
): Promise<ProgramResult> {
  const [program] = findPrograms(name, searchPath(options.env, ['/bin', '/usr/sbin', '/sbin']));
  if (!program) throw new Error(`${name} was not found`);
  return run(program, args, options);
}
