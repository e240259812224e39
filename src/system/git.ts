import { Limiter, type Limits } from './concurrency';
import { statOf } from './files';
import { GitError, GitObjects, gitError } from './git-objects';
import type { Environment } from './paths';
import { findPrograms, run, searchPath, startProgram } from './programs';

const TIMEOUT_MS = 20_000;
/** A `git.cmd` earlier on PATH could be run only by a shell. */
const GIT = process.platform === 'win32' ? 'git.exe' : 'git';

/** Each process takes three descriptors, of the 1,024 that many systems allow. */
const LIMITS: Limits = { atOnce: 8, slowMs: 1000, ceiling: 48 };
/** Shared by all repositories. Readers have their own queue, since whoever holds one may run commands. */
const commands = new Limiter(LIMITS);
const readers = new Limiter(LIMITS);

/** A repository's own config can name programs to run; these settings override it. */
const HARDENING = [
  'core.fsmonitor=false',
  'core.hooksPath=/dev/null',
  'log.showSignature=false',
  'protocol.allow=never',
].flatMap((setting) => ['-c', setting]);

/** Runs git's read-only commands on one repository. */
export class Git {
  private readonly env: Environment;

  constructor(
    private readonly gitDir: string,
    env: Environment,
  ) {
    this.env = {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('GIT_'))),
      LC_ALL: 'C',
      GIT_OPTIONAL_LOCKS: '0',
      // A partial clone fetches missing objects through whatever command its config names.
      GIT_NO_LAZY_FETCH: '1',
      GIT_ALLOW_PROTOCOL: 'none',
    };
  }

  async lines(args: readonly string[], input?: readonly string[]): Promise<string[]> {
    return (await this.output(args, input)).lines;
  }

  /** For a command that is given `-z`. */
  async fields(args: readonly string[]): Promise<string[]> {
    return (await this.output(args, undefined, '\0')).lines;
  }

  async output(
    args: readonly string[],
    input?: readonly string[],
    separator = '\n',
  ): Promise<{ lines: string[]; warnings: string }> {
    const endTurn = await commands.acquire();
    try {
      const { code, stdout, stderr } = await run(this.program(), this.arguments(args), {
        env: this.env,
        timeoutMs: TIMEOUT_MS,
        input: input?.map((line) => `${line}\n`).join(''),
      });
      if (code !== 0)
        throw statOf(this.gitDir) ? gitError(stderr) : new GitError(`${this.gitDir} is missing`);
      return { lines: stdout.split(separator).filter((line) => line !== ''), warnings: stderr };
    } finally {
      endTurn();
    }
  }

  /**
   * Gives `use` a reader of objects, whose process starts on the first read. `use` may run
   * commands, but must not wait for a second reader.
   */
  async withObjects<T>(use: (objects: GitObjects) => Promise<T>): Promise<T> {
    let turn: Promise<() => void> | undefined;
    const objects = new GitObjects(async () => {
      await (turn ??= readers.acquire());
      const args = this.arguments(['cat-file', '--batch']);
      return startProgram(this.program(), args, { env: this.env });
    }, TIMEOUT_MS);
    try {
      return await use(objects);
    } finally {
      objects.close();
      void turn?.then((endTurn) => endTurn());
    }
  }

  private program(): string {
    const [git] = findPrograms(GIT, searchPath(this.env));
    if (!git) throw new GitError('git was not found on PATH');
    return git;
  }

  private arguments(args: readonly string[]): string[] {
    return ['--no-pager', `--git-dir=${this.gitDir}`, ...HARDENING, ...args];
  }
}
