/** Finds a harness's programs, and starts those that must outlive the window. */

import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { Refusal, type Launch } from '../../core/model/harness';
import { systemReason } from '../../system/errors';
import { expandPath, type Environment } from '../../system/paths';
import { findPrograms, isExecutable, searchPath } from '../../system/programs';

/** Returns the copy of a program that the person chose, or else every copy on PATH and in `alsoIn`. */
export function locateProgram(
  name: string,
  { executables, env }: Launch,
  alsoIn: readonly string[] = [],
): string[] {
  const directories = searchPath(env, alsoIn);
  const chosen = executables[name]?.trim();
  if (!chosen) return findPrograms(name, directories);
  const found = /[\\/]/.test(chosen)
    ? [expandPath(chosen, env)].filter(isExecutable)
    : findPrograms(chosen, directories);
  if (found.length === 0)
    throw new Refusal(
      `foundling.executables.${name} names ${chosen}, which is not an executable file.`,
      { missingProgram: true },
    );
  return found;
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
  mkdirSync(dirname(log), { recursive: true, mode: 0o700 });
  const output = openSync(log, 'a', 0o600);
  try {
    const child = spawn(program, args, {
      env,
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
