/** Gets a message to a session: through the process that has it, or else by resuming it in a new one. */

import {
  Refusal,
  type Launch,
  type QueuedMessage,
  type Route,
  type Sender,
} from '../../core/model/harness';
import { oneLine } from '../../core/wording/text';
import { pollUntil } from '../../system/clock';
import { errorMessage } from '../../system/errors';
import { ifReadable } from '../../system/files';
import type { Machine } from '../../system/machine';
import type { Catalogue } from '../kit/catalogue';
import type { SessionFold } from './fold';
import { inboxOf, post } from './inbox';
import { savedJobOf } from './jobs';
import type { LaunchFlags } from './launch-flags';
import type { ClaudeLiveness } from './liveness';
import { Pins } from './pins';
import { Program } from './program';
import { Resume, type Ending } from './resume';
import { endOfRows, incomingText, rowsWith } from './rows';

const DELIVERY_TIMEOUT_MS = 30_000;
const FLAGS_LOST =
  'Foundling did not see how it was started, so launch flags such as --disallowedTools are lost. Its permission mode is kept.';
const AS_A_PEER =
  'It is open in Claude Code, which takes this as a message from another session, without your authority.';

/** The parts of one source that its sender and its actions share. */
export interface Parts {
  home: string;
  machine: Machine;
  catalogue: Catalogue<SessionFold>;
  liveness: ClaudeLiveness;
  launchFlags: LaunchFlags;
}

export class ClaudeSender implements Sender {
  constructor(private readonly parts: Parts) {}

  async route(id: string, launch: Launch): Promise<Route> {
    const way = await this.findWay(id, launch);
    const consent = typeof way === 'string' ? undefined : way.pins.consent;
    return { consent, send: (text) => this.send(id, launch, text, consent !== undefined) };
  }

  warningFor(id: string): string | null {
    const { home, catalogue, liveness, launchFlags } = this.parts;
    if (liveness.holdersOf(id).length > 0) return AS_A_PEER;
    if (catalogue.get(id)?.fold.inBackground && savedJobOf(home, id)) return null;
    const seen = ifReadable(() => launchFlags.recall(id));
    return seen && seen.startedAt >= liveness.registry.lastStartOf(id) ? null : FLAGS_LOST;
  }

  /** Returns none once the process has gone, since a resume does not deliver them. */
  queuedMessages(id: string): QueuedMessage[] {
    const { catalogue, liveness } = this.parts;
    return liveness.holdersOf(id).length > 0 ? (catalogue.get(id)?.fold.turn.queue ?? []) : [];
  }

  /** Returns the socket of the process that has the session, or else how to resume it. */
  private async findWay(id: string, launch: Launch): Promise<string | Resume> {
    const { home, catalogue, liveness, launchFlags } = this.parts;
    const { fold } = catalogue.require(id);
    if (fold.parentId !== null) throw new Refusal('A subagent takes no messages of its own.');
    if (fold.turn.continuedIn !== null)
      throw new Refusal(`It went on in the background, as ${fold.turn.continuedIn}.`);
    const holder = await liveness.soleHolderOf(fold);
    if (holder) return inboxOf(holder);
    const program = new Program(home, launch);
    return new Resume(id, new Pins(fold, home, launchFlags), program, await program.help());
  }

  private async send(id: string, launch: Launch, typed: string, mayBypass: boolean): Promise<void> {
    const { catalogue, liveness, machine } = this.parts;
    const way = await this.findWay(id, launch).catch((error: unknown) => {
      throw error instanceof Refusal ? error : new Refusal(errorMessage(error));
    });
    const { path, fold } = catalogue.require(id);
    const floor = endOfRows(path);
    if (typeof way === 'string') {
      await post(way, typed);
      return this.awaitArrival(id, floor, typed, null);
    }
    if (way.pins.consent && !mayBypass)
      throw new Refusal('It would now be resumed with no permission checks. Try again.');
    // Claude Code would run such a message as a command, even after a space.
    const text = /^\s*\//.test(typed) ? `Message: ${typed}` : typed;
    const ending = await way.start(text, machine, async () => {
      const holder = await liveness.soleHolderOf(fold);
      if (holder) throw new Refusal(`Process ${holder.pid} has just opened it.`);
    });
    return this.awaitArrival(id, floor, text, ending);
  }

  /** Waits for the message to show in the transcript, since no route acknowledges it. `ending` is null for a socket. */
  private async awaitArrival(
    id: string,
    floor: number,
    text: string,
    ending: Ending | null,
  ): Promise<void> {
    const { catalogue, machine } = this.parts;
    const hasArrived = (): boolean =>
      ifReadable(() => holdsMessage(catalogue.require(id).path, floor, text)) === true;
    await pollUntil(machine.clock, DELIVERY_TIMEOUT_MS, () => hasArrived() || ending?.());
    const words = ending?.();
    if (hasArrived()) return;
    if (words)
      throw new Refusal(`claude ended without taking the message: ${words}`, { terminal: true });
    const hint = ending ? '' : ' It may be holding it for your approval.';
    throw new Refusal(`The message is not in its transcript yet.${hint}`, { queued: 'unknown' });
  }
}

/** Whether a message has been written since the offset `floor`. Its start is enough to know it by. */
function holdsMessage(path: string, floor: number, text: string): boolean {
  const start = oneLine(text).replace(/…$/, '');
  return [...rowsWith(path, ['"user"', 'enqueue', 'queued_command'], floor)].some((row) =>
    oneLine(incomingText(row), 2000).includes(start),
  );
}
