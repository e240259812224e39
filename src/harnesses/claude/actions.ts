import { writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import {
  DONE,
  RESUME_IN_TERMINAL,
  STOP,
  type ActionRequest,
  type ActionResult,
  type Consent,
  type TerminalCommand,
} from '../../core/model/actions';
import { Refusal, type ActionRunner, type Launch } from '../../core/model/harness';
import { NO_INTERRUPT_HERE } from '../../core/wording/platforms';
import { pollUntil } from '../../system/clock';
import { stateDirectory } from '../../system/paths';
import { isRunning } from '../../system/processes';
import { makePrivateFolder } from '../../system/write';
import type { SessionFold } from './fold';
import { jobIdOf } from './jobs';
import { partsOfFlag } from './launch-flags';
import type { Parts } from './parts';
import { Pins } from './pins';
import { Program } from './program';
import type { Holder } from './registry';
import type { Windows } from './windows';

const STOP_TIMEOUT_MS = 20_000;

/** Stops a session, opens it in a terminal, or asks for its context window. */
export class ClaudeActions implements ActionRunner {
  constructor(
    private readonly parts: Parts,
    private readonly windows: Windows,
  ) {}

  async run({ action, agent }: ActionRequest, launch: () => Launch): Promise<ActionResult> {
    const { home, catalogue } = this.parts;
    const { fold } = catalogue.require(agent ?? '');
    const program = (): Program => new Program(home, launch());
    if (action === RESUME_IN_TERMINAL.id)
      return { kind: 'terminal', command: await this.terminalCommand(fold, program()) };
    if (action === STOP.id) await this.stop(fold, program);
    else await this.windows.ask(fold, program());
    return DONE;
  }

  private async terminalCommand(fold: SessionFold, program: Program): Promise<TerminalCommand> {
    const { home, launchFlags } = this.parts;
    const { holder, doubt } = await this.parts.liveness.lookAgain(fold);
    if (doubt?.temporary) throw new Refusal(`Wait a moment: ${doubt.why}.`);
    if (holder && holder.mode !== 'background')
      throw new Refusal(`It is open in process ${holder.pid} already.`);
    const pins = new Pins(fold, home, launchFlags);
    const env = { CLAUDE_CONFIG_DIR: program.env.CLAUDE_CONFIG_DIR ?? null };
    const command = { program: program.path, cwd: pins.cwd, env };
    return holder
      ? { ...command, args: ['attach', jobOf(holder, fold)] }
      : {
          ...command,
          args: pins.forTerminal().map((word) => this.withoutSecrets(word, fold)),
          consent: doubt ? consentDespite(doubt.why, pins.consent) : pins.consent,
        };
  }

  /** Moves inline settings to a private file, since a terminal command may be printed. */
  private withoutSecrets(word: string, { id }: SessionFold): string {
    const { name, value } = partsOfFlag(word);
    if (name !== '--settings' || value === undefined || isAbsolute(value)) return word;
    const path = join(stateDirectory(this.parts.machine.env), 'claude-runs', `${id}.json`);
    makePrivateFolder(dirname(path));
    writeFileSync(path, value, { mode: 0o600 });
    return `${name}=${path}`;
  }

  /** A print run takes SIGINT as Ctrl-C, and records an interrupt. Any other host would quit altogether. */
  private async stop(fold: SessionFold, program: () => Program): Promise<void> {
    const { clock } = this.parts.machine;
    const holder = await this.parts.liveness.soleHolderOf(fold);
    if (!holder) return;
    if (holder.mode === 'other') throw new Refusal('Stop it where Claude Code is running.');
    if (holder.mode === 'print' && process.platform === 'win32')
      throw new Refusal(NO_INTERRUPT_HERE);
    if (holder.mode === 'print') process.kill(holder.pid, 'SIGINT');
    else await program().output(['stop', jobOf(holder, fold)]);
    if (!(await pollUntil(clock, STOP_TIMEOUT_MS, () => !isRunning(holder.pid))))
      throw new Refusal(`Process ${holder.pid} was told to stop, and is still running.`);
  }
}

/** Only the person can know that a process which Foundling cannot see has ended. */
function consentDespite(why: string, other: Consent | undefined): Consent {
  const risk = `It may still be open: ${why}. If two processes write to a session, the work of one is lost.`;
  return {
    question: 'Is it closed everywhere else?',
    detail: other ? `${risk} ${other.detail}` : risk,
    verb: other?.verb ?? 'Resume',
  };
}

function jobOf({ jobId }: Holder, { id }: SessionFold): string {
  return jobId !== null && /^\w+$/.test(jobId) ? jobId : jobIdOf(id);
}
