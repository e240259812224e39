/** Stops a thread, and opens one in a terminal. */

import {
  DONE,
  STOP,
  type ActionRequest,
  type ActionResult,
  type TerminalCommand,
} from '../../core/model/actions';
import { Refusal, type ActionRunner, type Launch } from '../../core/model/harness';
import { oneLine } from '../../core/wording/text';
import { pollUntil } from '../../system/clock';
import { errorMessage } from '../../system/errors';
import { isDirectory } from '../../system/files';
import type { Thread } from './format';
import { holdersNow, isItsOwnExec, kindOfHolder } from './holders';
import type { Home } from './home';
import type { CodexLiveness } from './liveness';
import { consentFor, pinsOf } from './pins';
import { NO_NEW_DAEMON, findCodex } from './program';
import { reachOf } from './reach';
import { settingsOf } from './settings';

const STOP_TIMEOUT_MS = 15_000;

/** Returns how a driven thread can be stopped. A signal to `exec` ends its root too, so it is not for a subagent. */
export function wayToStop(thread: Thread, liveness: CodexLiveness): 'daemon' | 'signal' | null {
  const holder = thread.fold.isTurnOpen ? liveness.drivingHolder(thread) : undefined;
  if (!holder) return null;
  if (liveness.isInDaemon(thread.id)) return 'daemon';
  return isItsOwnExec(holder, thread) ? 'signal' : null;
}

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
    if (wayToStop(thread, liveness) === 'signal') await this.signal(thread);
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
    if (!thread || wayToStop(thread, liveness) !== 'daemon') return;
    await daemon.interrupt(id, thread.fold.turn?.id ?? null).catch((error: unknown) => {
      throw new Refusal(`Codex's daemon did not interrupt ${id}: ${errorMessage(error)}`);
    });
  }

  private async signal(thread: Thread): Promise<void> {
    const { path, machine, liveness } = this.home;
    const pid = liveness.drivingHolder(thread)?.pid;
    const holders = await holdersNow(path, machine, thread);
    const holder = holders.of(thread.id).find((one) => one.pid === pid);
    if (!holder || kindOfHolder(holder) !== 'exec')
      throw new Refusal('Its driver has already gone.');
    process.kill(holder.pid, 'SIGINT');
  }

  /** A subagent that takes no input is opened through its root. */
  private terminalFor(asked: Thread, launch: Launch): TerminalCommand {
    const { path, catalogue } = this.home;
    const thread = catalogue.require(reachOf(asked, catalogue).relay?.root ?? asked.id);
    const { options, cwd, consent } = this.pinsForTerminal(thread);
    if (!isDirectory(cwd))
      throw new Refusal(`Its folder, ${oneLine(cwd) || 'which it does not name'}, is gone.`);
    const args = ['resume', ...NO_NEW_DAEMON, ...options, thread.id];
    return { program: findCodex(path, launch).path, args, cwd, env: { CODEX_HOME: path }, consent };
  }

  private pinsForTerminal(
    thread: Thread,
  ): Pick<TerminalCommand, 'cwd' | 'consent'> & { options: string[] } {
    const { header } = thread.fold;
    try {
      const pins = pinsOf(settingsOf(thread, this.home.bases), header?.provider ?? null);
      return { ...pins, consent: consentFor(pins.turn) };
    } catch (error) {
      const consent = {
        question: 'Open it with the permissions that Codex chooses?',
        detail: `${errorMessage(error)} Codex may take them from today's config, which can allow more. Check them with /status before you send anything.`,
        verb: 'Open',
      };
      return { options: [], cwd: header?.cwd ?? '', consent };
    }
  }
}
