/** Stops a thread, and opens one in a terminal. */

import {
  DONE,
  STOP,
  type ActionRequest,
  type ActionResult,
  type TerminalCommand,
} from '../../core/model/actions';
import { Refusal, type ActionRunner, type Launch } from '../../core/model/harness';
import { pollUntil } from '../../system/clock';
import { errorMessage } from '../../system/errors';
import { requireFolder } from '../kit/programs';
import type { Thread } from './format';
import { holdersNow, isItsOwnExec } from './holders';
import type { Home } from './home';
import { consentFor, pinsOf, type Pins } from './pins';
import { NO_NEW_DAEMON, Program } from './program';
import { reachOf } from './reach';
import { settingsOf } from './settings';

const STOP_TIMEOUT_MS = 15_000;

export class CodexActions implements ActionRunner {
  constructor(private readonly home: Home) {}

  async run({ action, agent }: ActionRequest, launch: () => Launch): Promise<ActionResult> {
    const thread = this.home.catalogue.require(agent ?? '');
    if (action !== STOP.id)
      return { kind: 'terminal', command: this.terminalFor(thread, launch()) };
    await this.stop(thread);
    return DONE;
  }

  /** Waits until the stop is recorded, so that its time falls within the journal's entry. */
  private async stop(thread: Thread): Promise<void> {
    const { catalogue, liveness, machine } = this.home;
    const turnId = thread.fold.turn?.id;
    if (liveness.wayToStop(thread) === 'signal') await this.signal(thread);
    else for (const id of catalogue.withDescendants([thread.id])) await this.interrupt(id);
    const hasEnded = (): boolean =>
      thread.read() && (!thread.fold.isTurnOpen || thread.fold.turn?.id !== turnId);
    if (!(await pollUntil(machine.clock, STOP_TIMEOUT_MS, hasEnded)))
      throw new Refusal(
        `Its turn is still open ${STOP_TIMEOUT_MS / 1000} s after it was told to stop.`,
      );
  }

  private async interrupt(id: string): Promise<void> {
    const { catalogue, liveness, daemon } = this.home;
    const thread = catalogue.get(id);
    if (thread && liveness.wayToStop(thread) === 'daemon')
      await daemon.interrupt(id, thread.fold.turn?.id ?? null);
  }

  /** The holder is looked up afresh, since the id of one that has exited may be another process's. */
  private async signal(thread: Thread): Promise<void> {
    const { path, machine, liveness } = this.home;
    const [known] = liveness.holders.of(thread.id);
    const [holder] = (await holdersNow(path, machine, thread)).of(thread.id);
    if (!holder || holder.pid !== known?.pid || !isItsOwnExec(holder, thread))
      throw new Refusal('Its driver has already gone.');
    process.kill(holder.pid, 'SIGINT');
  }

  /** A subagent that takes no input is opened through its root. */
  private terminalFor(asked: Thread, launch: Launch): TerminalCommand {
    const { path, catalogue, bases, widenedTurns } = this.home;
    const thread = catalogue.require(reachOf(asked, catalogue).relay?.root ?? asked.id);
    const { header } = thread.fold;
    const command = (options: string[], cwd?: string | null): TerminalCommand => ({
      cwd: requireFolder(cwd),
      program: new Program(this.home, launch).path,
      args: ['resume', ...NO_NEW_DAEMON, ...options, thread.id],
      env: { CODEX_HOME: path },
    });
    let pins: Pins;
    try {
      const settings = settingsOf(thread, bases);
      widenedTurns.refuse(settings.turn);
      pins = pinsOf(settings, header?.provider ?? null);
    } catch (error) {
      const consent = {
        question: 'Open it with the permissions that Codex chooses?',
        detail: `${errorMessage(error)} Codex may take them from today's config, which can allow more. Check them with /status before you send anything.`,
        verb: 'Open',
      };
      return { ...command([], header?.cwd), consent };
    }
    return { ...command(pins.options, pins.cwd), consent: consentFor(pins.turn) };
  }
}
