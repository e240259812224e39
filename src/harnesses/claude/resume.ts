/** Resumes a session that no process has: as a background job, or else in print mode. */

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../core/model/harness';
import { oneLine, plain } from '../../core/wording/text';
import { errorMessage } from '../../system/errors';
import type { Machine } from '../../system/machine';
import { stateDirectory } from '../../system/paths';
import { InterruptedError } from '../../system/programs';
import { readTail } from '../../system/read';
import { startDetached } from '../kit/programs';
import { lastWords } from '../kit/quote';
import { jobIdOf } from './jobs';
import type { Pins } from './pins';
import { wordsOf, type Program } from './program';

/** Returns the last words of a program that has exited, or null while it may be running. */
export type Ending = () => string | null;

export class Resume {
  /** The arguments of each route, or null where it cannot keep every pin. */
  private readonly background: string[] | null;
  private readonly print: string[] | null;

  /** `help` is the program's. Throws a `Refusal` if no route keeps the pins. */
  constructor(
    private readonly id: string,
    readonly pins: Pins,
    private readonly program: Program,
    help: string,
  ) {
    const noPrompts = help.includes('--permission-prompts') ? ['--permission-prompts', 'none'] : [];
    this.background = help.includes('--bg') ? pins.forBackground() : null;
    this.print = pins.forPrint()?.concat(noPrompts) ?? null;
    if (pins.hasKnownMode && help.includes('--permission-mode') && (this.background ?? this.print))
      return;
    const why = `It cannot be resumed from here with the permissions that it had, in ${oneLine(pins.mode, 40)} mode.`;
    throw new Refusal(why, { terminal: true });
  }

  /** `requireFree` must throw if a process has the session, since print mode does not check. */
  async start(
    input: string,
    { env, log }: Machine,
    requireFree: () => Promise<void>,
  ): Promise<Ending> {
    const { id, program, pins, background, print } = this;
    const failure = background && (await this.startJob(background, input));
    if (background && failure === null) return () => null;
    if (!print) throw new Refusal(`claude --bg failed: ${failure ?? ''}`, { terminal: true });
    if (background) log.info(`claude --bg did not start ${id}, so print mode is used.`);
    await requireFree();
    const errors = join(stateDirectory(env), 'claude-runs', `${id}.log`);
    rmSync(errors, { force: true });
    const options = { env: program.env, cwd: pins.cwd, log: errors, input, stderrOnly: true };
    const child = await startDetached(program.path, print, options);
    return () =>
      child.exitCode === null && child.signalCode === null
        ? null
        : lastWords(readTail(errors, 4096)?.text ?? '') || 'it printed nothing';
  }

  /** Returns why no job was started, as in a folder that was never trusted, or null if one was. */
  private async startJob(args: readonly string[], input: string): Promise<string | null> {
    const { id, program, pins } = this;
    const result = await program.run(args, pins.cwd, input).catch((error: unknown) => {
      const queued = error instanceof InterruptedError && 'unknown';
      throw new Refusal(errorMessage(error), { queued });
    });
    const job = /backgrounded · (\w+)/.exec(plain(result.stdout))?.[1];
    if (job !== undefined && job !== jobIdOf(id)) {
      const stop = await program.run(['stop', job], pins.cwd).catch(() => null);
      const fate = stop?.code === 0 ? 'That has been stopped' : `End it with "claude stop ${job}"`;
      throw new Refusal(`Another process has it, so Claude Code started a copy. ${fate}.`);
    }
    if (job !== undefined || result.code === 0) return null;
    if (result.code !== null) return wordsOf(result);
    throw new Refusal('claude --bg was killed.', { queued: 'unknown' });
  }
}
