/** Gets a message to a session: through the process that has it, or else by resuming it in a new one. */

import { connect } from 'node:net';
import { isAbsolute, join } from 'node:path';
import { finished } from 'node:stream/promises';
import type { Caution } from '../../core/model/decision';
import {
  Refusal,
  type Launch,
  type QueuedMessage,
  type Route,
  type Sender,
} from '../../core/model/harness';
import { oneLine } from '../../core/wording/text';
import { pollUntil } from '../../system/clock';
import { errorMessage, systemReason } from '../../system/errors';
import { ifReadable, isOwnSocket } from '../../system/files';
import { stateDirectory } from '../../system/paths';
import { startWatched, type WatchedRun } from '../kit/programs';
import { areFlagsKnown, cautionsAbout } from './cautions';
import type { SessionFold } from './fold';
import type { Parts } from './parts';
import { Pins, type Routes } from './pins';
import { Program } from './program';
import type { Holder } from './registry';
import { endOfRows, incomingText, rowsWith } from './rows';

const POST_TIMEOUT_MS = 10_000;
const DELIVERY_TIMEOUT_MS = 30_000;
const FLAGS_LOST =
  'Foundling did not see how it was started, so launch flags such as --disallowedTools are lost. Its permission mode is kept.';
const AS_A_PEER =
  'It is open in Claude Code, which takes this as a message from another session, without your authority.';

/** How to resume a session that no process has. */
interface Resume extends Routes {
  program: Program;
  pins: Pins;
}

type Ending = WatchedRun['ending'];

export class ClaudeSender implements Sender {
  constructor(private readonly parts: Parts) {}

  async route(id: string, launch: Launch): Promise<Route> {
    const way = await this.findWay(id, launch);
    const consent = typeof way === 'string' ? undefined : way.pins.consent;
    return { consent, send: (text) => this.send(id, launch, text, consent !== undefined) };
  }

  warningFor(id: string): string | null {
    if (this.parts.liveness.holdersOf(id).length > 0) return AS_A_PEER;
    return areFlagsKnown(id, this.parts) ? null : FLAGS_LOST;
  }

  cautionsFor(id: string): Promise<Caution[]> {
    return Promise.resolve().then(() =>
      cautionsAbout(this.parts.catalogue.require(id), this.parts),
    );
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
    if (holder) return socketOf(holder);
    const [program, pins] = [new Program(home, launch), new Pins(fold, home, launchFlags)];
    return { program, pins, ...pins.routes(await program.help()) };
  }

  private async send(id: string, launch: Launch, typed: string, mayBypass: boolean): Promise<void> {
    const way = await this.findWay(id, launch).catch((error: unknown) => {
      throw error instanceof Refusal ? error : new Refusal(errorMessage(error));
    });
    const { path, fold } = this.parts.catalogue.require(id);
    const floor = endOfRows(path);
    if (typeof way === 'string') {
      await post(way, typed);
      return this.awaitArrival(id, floor, typed, null);
    }
    if (way.pins.consent && !mayBypass)
      throw new Refusal('It would now be resumed with no permission checks. Try again.');
    // Claude Code would run such a message as a command, even after a space.
    const text = /^\s*\//.test(typed) ? `Message: ${typed}` : typed;
    return this.awaitArrival(id, floor, text, await this.resume(fold, way, text));
  }

  /** Starts a background job, or else a run in print mode. */
  private async resume(fold: SessionFold, way: Resume, input: string): Promise<Ending> {
    const { liveness, machine } = this.parts;
    const { program, pins, background, print } = way;
    const failure = background && (await program.startJob(fold.id, background, pins.cwd, input));
    if (background && failure === null) return () => null;
    if (!print) throw new Refusal(`claude --bg failed: ${failure ?? ''}`, { terminal: true });
    if (background)
      machine.log.info(`claude --bg did not start ${fold.id}, so print mode is used.`);
    // Print mode does not look for another writer.
    const holder = await liveness.soleHolderOf(fold);
    if (holder) throw new Refusal(`Process ${holder.pid} has just opened it.`);
    const log = join(stateDirectory(machine.env), 'claude-runs', `${fold.id}.log`);
    const options = { env: program.env, cwd: pins.cwd, log, input };
    return (await startWatched(program.path, print, options)).ending;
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

/** Returns the socket that a holder's own entry names. Throws a `Refusal` if it has none of this user's. */
function socketOf({ pid, socket }: Holder): string {
  if (socket !== null && isAbsolute(socket) && isOwnSocket(socket)) return socket;
  throw new Refusal(
    `It is open in process ${pid}, which takes no messages from outside. Type it there.`,
  );
}

async function post(path: string, content: string): Promise<void> {
  const socket = connect({ path, signal: AbortSignal.timeout(POST_TIMEOUT_MS) });
  let queued: 'unknown' | false = false;
  socket.once('connect', () => (queued = 'unknown'));
  try {
    socket.end(`${JSON.stringify({ type: 'user', message: { role: 'user', content } })}\n`);
    await finished(socket, { readable: false });
  } catch (error) {
    throw new Refusal(`Its process did not take the message: ${systemReason(error)}.`, { queued });
  } finally {
    socket.destroy();
  }
}

/** Whether a message has been written since the offset `floor`. Its start is enough to know it by. */
function holdsMessage(path: string, floor: number, text: string): boolean {
  const start = oneLine(text).replace(/…$/, '');
  return [...rowsWith(path, ['"user"', 'enqueue', 'queued_command'], floor)].some((row) =>
    oneLine(incomingText(row), 2000).includes(start),
  );
}
