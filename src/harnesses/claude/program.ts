/** Runs the installed Claude Code on one home. */

import { join } from 'node:path';
import { Refusal, type Launch } from '../../core/model/harness';
import { plain } from '../../core/wording/text';
import { realPath } from '../../system/files';
import { homeOf, type Environment } from '../../system/paths';
import { run, type ProgramResult } from '../../system/programs';
import { Probe } from '../kit/probes';
import { refuseFailedRun, requireProgram, userBins } from '../kit/programs';
import { lastWords } from '../kit/quote';
import { jobIdOf } from './jobs';
import { defaultHome, standardHome } from './layout';

const TIMEOUT_MS = 60_000;
/** What Claude Code gives its own tools. A program that inherits these takes itself for part of that session. */
const SESSION_VARIABLE =
  /^(CLAUDECODE|CLAUDE_PID|CLAUDE_EFFORT|CLAUDE_JOB_DIR|CLAUDE_CODE_(ENTRYPOINT|(CHILD|SESSION|MESSAGING|STARTER)_\w+))$/;
const helps = new Probe<string>();

/** Returns the folders that are searched for it besides PATH. */
export function installFolders({ env }: Launch): string[] {
  return [...userBins(env), join(standardHome(env), 'local')];
}

export class Program {
  readonly path: string;
  readonly env: Environment;

  /** Throws a `Refusal` if it is not installed. */
  constructor(home: string, launch: Launch) {
    this.path = requireProgram('claude', launch, installFolders(launch));
    const inherited = Object.entries(launch.env).filter(([name]) => !SESSION_VARIABLE.test(name));
    this.env = { ...Object.fromEntries(inherited), CLAUDE_CONFIG_DIR: configDir(home, launch.env) };
  }

  /** Returns what a command prints, or throws a `Refusal` with its last words if it fails. */
  async output(args: readonly string[], cwd = homeOf(this.env), input?: string): Promise<string> {
    const result = await this.run(args, cwd, input);
    if (result.code !== 0) throw new Refusal(`claude ${args[0] ?? ''} failed: ${wordsOf(result)}`);
    return result.stdout;
  }

  help(): Promise<string> {
    return helps.of(this.path, () => this.output(['--help']));
  }

  /** Resumes a session as a job. Returns why none was started, as in a folder that was never trusted, or else null. */
  async startJob(id: string, args: string[], cwd: string, input: string): Promise<string | null> {
    const result = await this.run(args, cwd, input).catch(refuseFailedRun);
    const job = /backgrounded · (\w+)/.exec(plain(result.stdout))?.[1];
    if (job !== undefined && job !== jobIdOf(id)) {
      const stop = await this.run(['stop', job], cwd).catch(() => null);
      const fate = stop?.code === 0 ? 'That has been stopped' : `End it with "claude stop ${job}"`;
      throw new Refusal(`Another process has it, so Claude Code started a copy. ${fate}.`);
    }
    if (job !== undefined || result.code === 0) return null;
    if (result.code !== null) return wordsOf(result);
    throw new Refusal('claude --bg was killed.', { queued: 'unknown' });
  }

  private run(args: readonly string[], cwd: string, input?: string): Promise<ProgramResult> {
    return run(this.path, args, { env: this.env, cwd, input, timeoutMs: TIMEOUT_MS });
  }
}

function wordsOf({ stdout, stderr }: ProgramResult): string {
  return lastWords(stderr) || lastWords(stdout) || 'it printed nothing';
}

/** Claude Code keeps its sign-in by the value of `CLAUDE_CONFIG_DIR`, so that is changed only if it must be. */
function configDir(home: string, env: Environment): string | undefined {
  const named = env.CLAUDE_CONFIG_DIR;
  if (named && realPath(defaultHome(env)) === home) return named;
  return realPath(standardHome(env)) === home ? undefined : home;
}
