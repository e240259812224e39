/** Finds a harness's programs, and starts those that must outlive the window. */

import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, rmSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { Refusal, type Launch } from '../../core/model/harness';
import { oneLine } from '../../core/wording/text';
import { errorMessage, systemReason } from '../../system/errors';
import { isDirectory } from '../../system/files';
import { expandPath, homeOf, type Environment } from '../../system/paths';
import {
  InterruptedError,
  findPrograms,
  invocationOf,
  programsAt,
  searchPath,
} from '../../system/programs';
import { readTail } from '../../system/read';
import { withHiddenConsole } from '../../system/windows-programs';
import { makePrivateFolder } from '../../system/write';
import { lastWords } from './quote';

const ERROR_BYTES = 16 * 1024;

/** Returns the folders that installers put programs in, which an editor's PATH often lacks. */
export function userBins(env: Environment): string[] {
  const bins = ['.local/bin', '.npm-global/bin'].map((bin) => join(homeOf(env), bin));
  return process.platform === 'win32' && env.APPDATA ? [...bins, join(env.APPDATA, 'npm')] : bins;
}

/** Returns the copy of a program that the person chose, or else every copy on PATH and in `alsoIn`. */
export function locateProgram(
  name: string,
  { executables, env }: Launch,
  alsoIn: readonly string[] = [],
): string[] {
  const directories = searchPath(env, alsoIn);
  const chosen = executables[name]?.trim();
  if (!chosen) return findPrograms(name, directories, env);
  const found = /[\\/]/.test(chosen)
    ? programsAt(expandPath(chosen, env), env)
    : findPrograms(chosen, directories, env);
  if (found.length === 0)
    throw new Refusal(
      `foundling.executables.${name} names ${chosen}, which is not an executable file.`,
      { missingProgram: true },
    );
  return found;
}

/** Returns the first copy that `locateProgram` finds. Throws a `Refusal` if there is none. */
export function requireProgram(name: string, launch: Launch, alsoIn: readonly string[]): string {
  const [path] = locateProgram(name, launch, alsoIn);
  if (path) return path;
  const why = `${name} was not found on PATH. Install it, or in the editor set foundling.executables.${name}.`;
  throw new Refusal(why, { missingProgram: true });
}

/** Whether a process runs a matching executable or script. An editor or grep that names one does not count. */
export function runsProgram(pattern: RegExp, [program = '', ...args]: readonly string[]): boolean {
  if (pattern.test(program)) return true;
  if (!/^(node(js)?[\d.]*|bun|deno|electron)$/i.test(basename(program))) return false;
  // A runtime's own flags may take a value, so the script is one of its first few plain arguments.
  return args
    .filter((arg) => !arg.startsWith('-'))
    .slice(0, args[0]?.startsWith('-') ? 3 : 1)
    .some((path) => pattern.test(path));
}

/** Returns the folder that a session worked in. Throws a `Refusal` if no program can be run there. */
export function requireFolder(cwd: string | null | undefined): string {
  if (cwd && isAbsolute(cwd) && isDirectory(cwd)) return cwd;
  throw new Refusal(`Its folder, ${oneLine(cwd ?? 'which is not recorded', 400)}, is gone.`);
}

/** Throws the error of a `run` that carried a message, as a `Refusal`. If it was cut short, the message may have gone. */
export function refuseFailedRun(error: unknown): never {
  throw new Refusal(errorMessage(error), {
    queued: error instanceof InterruptedError && 'unknown',
  });
}

export interface DetachedOptions {
  env: Environment;
  cwd: string;
  /** The file that its output is added to. */
  log: string;
  /** Leaves its standard output out of the log. */
  stderrOnly?: boolean;
  /** Written to its standard input, which is then closed. A message goes here, since anyone can read arguments. */
  input?: string;
}

/** Starts a program that outlives this process, with no shell. Throws a `Refusal` if it cannot start. */
export async function startDetached(
  program: string,
  args: readonly string[],
  { env, cwd, log, stderrOnly, input }: DetachedOptions,
): Promise<ChildProcess> {
  makePrivateFolder(dirname(log));
  const output = openSync(log, 'a', 0o600);
  try {
    const direct = { ...invocationOf(program, args, env), env };
    const started = process.platform === 'win32' ? withHiddenConsole(direct, env) : direct;
    const child = spawn(started.program, started.args, {
      env: started.env,
      cwd,
      detached: true,
      windowsHide: true,
      stdio: [input === undefined ? 'ignore' : 'pipe', stderrOnly ? 'ignore' : output, output],
    });
    await once(child, 'spawn');
    // A program that exits without reading its input shows that in its session's log.
    child.stdin?.on('error', () => undefined).end(input);
    child.unref();
    return child;
  } catch (error) {
    throw new Refusal(`${program} could not be started in ${cwd}: ${systemReason(error)}`);
  } finally {
    closeSync(output);
  }
}

export interface WatchedRun {
  child: ChildProcess;
  /** Returns its last errors once it has exited, and null until then. */
  ending: () => string | null;
}

/** Like `startDetached`, with a log that holds only the errors of this run. */
export async function startWatched(
  program: string,
  args: readonly string[],
  options: Omit<DetachedOptions, 'stderrOnly'>,
): Promise<WatchedRun> {
  rmSync(options.log, { force: true });
  const child = await startDetached(program, args, { ...options, stderrOnly: true });
  const ending = (): string | null =>
    child.exitCode === null && child.signalCode === null
      ? null
      : lastWords(readTail(options.log, ERROR_BYTES)?.text ?? '') || 'it printed nothing';
  return { child, ending };
}
