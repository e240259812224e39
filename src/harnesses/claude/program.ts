/** Finds the installed Claude Code, and sets it up to work on one home. */

import { join } from 'node:path';
import { Refusal, type Launch } from '../../core/model/harness';
import { realPath } from '../../system/files';
import { homeOf, type Environment } from '../../system/paths';
import { run, type ProgramResult } from '../../system/programs';
import { locateProgram } from '../kit/programs';
import { lastWords } from '../kit/quote';
import { defaultHome, standardHome } from './layout';

const TIMEOUT_MS = 60_000;
/** What Claude Code gives its own tools. A program that inherits these takes itself for part of that session. */
const SESSION_VARIABLE =
  /^(CLAUDECODE|CLAUDE_PID|CLAUDE_EFFORT|CLAUDE_JOB_DIR|CLAUDE_CODE_(ENTRYPOINT|(CHILD|SESSION|MESSAGING|STARTER)_\w+))$/;

export function locateClaude(launch: Launch): string[] {
  const bins = ['.local/bin', '.claude/local', '.npm-global/bin'];
  return locateProgram(
    'claude',
    launch,
    bins.map((bin) => join(homeOf(launch.env), bin)),
  );
}

export class Program {
  readonly path: string;
  readonly env: Environment;
  /** Its `CLAUDE_CONFIG_DIR`. Null if that must be unset. */
  readonly configDir: string | null;

  /** Throws a `Refusal` if it is not installed. */
  constructor(home: string, launch: Launch) {
    const [path] = locateClaude(launch);
    if (!path)
      throw new Refusal(
        'claude was not found on PATH. Install it, or set foundling.executables.claude.',
        { missingProgram: true },
      );
    this.path = path;
    this.configDir = configDirFor(home, launch.env);
    const inherited = Object.entries(launch.env).filter(([name]) => !SESSION_VARIABLE.test(name));
    this.env = { ...Object.fromEntries(inherited), CLAUDE_CONFIG_DIR: this.configDir ?? undefined };
  }

  /** Returns its help, which shows the flags that it knows. */
  help(): Promise<string> {
    return this.output(['--help'], homeOf(this.env));
  }

  run(args: readonly string[], cwd: string, input?: string): Promise<ProgramResult> {
    return run(this.path, args, { env: this.env, cwd, input, timeoutMs: TIMEOUT_MS });
  }

  /** Returns what a command prints, or throws a `Refusal` with its last words if it fails. */
  async output(args: readonly string[], cwd: string, input?: string): Promise<string> {
    const result = await this.run(args, cwd, input);
    if (result.code !== 0) throw new Refusal(`claude ${args[0] ?? ''} failed: ${wordsOf(result)}`);
    return result.stdout;
  }
}

export function wordsOf({ stdout, stderr }: ProgramResult): string {
  return lastWords(stderr) || lastWords(stdout) || 'it printed nothing';
}

/** Claude Code keeps its sign-in by the value of `CLAUDE_CONFIG_DIR`, so that is changed only if it must be. */
function configDirFor(home: string, env: Environment): string | null {
  const named = env.CLAUDE_CONFIG_DIR;
  if (named && realPath(defaultHome(env)) === home) return named;
  return realPath(standardHome(env)) === home ? null : home;
}
