import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Caution } from '../../core/model/decision';
import {
  Refusal,
  type Launch,
  type Prompter,
  type QueuedMessage,
  type Route,
  type Sender,
} from '../../core/model/harness';
import { oneLine } from '../../core/wording/text';
import { tryClaim } from '../../system/claim';
import { pollUntil } from '../../system/clock';
import { errorMessage } from '../../system/errors';
import type { Machine } from '../../system/machine';
import { stateDirectory } from '../../system/paths';
import type { Catalogue } from '../kit/catalogue';
import { isForkedSince } from '../kit/cautions';
import { acpWarnings, promptOverAcp, requireResumable } from './acp';
import { chooseHost, unknownLiveness } from './choose-host';
import { FamilyWatch } from './family-watch';
import type { SessionFold } from './fold';
import type { DshSession } from './format';
import { Declined, callHost } from './host-api';
import { askProcesses, type WebHost } from './hosts';
import { versionOf, type Layout } from './layout';
import type { DshLiveness } from './liveness';
import { NO_HOME, nameOf } from './observe';
import type { OwnHost } from './own-host';
import { findDsh, type DshProgram } from './program';

const DELIVERY_TIMEOUT_MS = 10_000;
const CLAIM_TIMEOUT_MS = 90_000;

/** How a message can go: through a running host, a host to be started, or an ACP process of our own. */
type Channel = { host: WebHost } | { start: DshProgram } | { acp: DshProgram };

/** Gets a message to a session without ever being its second writer, which destroys a v0 log. */
export class DshSender implements Sender {
  private readonly closing = new AbortController();

  constructor(
    private readonly layout: Layout,
    private readonly machine: Machine,
    private readonly catalogue: Catalogue<SessionFold>,
    private readonly liveness: DshLiveness,
    private readonly ownHost: OwnHost,
  ) {}

  /** The channel is found again at the moment of sending, since hosts come and go. */
  async route(id: string, launch: Launch): Promise<Route> {
    const session = this.catalogue.require(id);
    const parent = this.catalogue.get(session.fold.parentId ?? '');
    const attached = 'acp' in (await this.findChannel(session, parent, launch));
    const send = async (text: string, prompter: Prompter): Promise<void> => {
      const channel = await this.exclusively(async () => {
        const found = await this.findChannel(session, parent, launch);
        return 'start' in found ? { host: await this.ownHost.start(found.start) } : found;
      });
      if ('host' in channel) return this.sendThroughHost(channel.host, session, parent, text);
      if (attached) return this.sendOverAcp(channel.acp, session, text, prompter);
      throw new Refusal(
        'Its host has gone meanwhile, so this window or command would have to be its driver. Try again.',
      );
    };
    return attached ? { attached: { warnings: acpWarnings(session) }, send } : { send };
  }

  /** Goes by its last work and not its last event, since opening a session to fork it repairs its log. */
  cautionsFor(id: string): Promise<Caution[]> {
    const fold = this.catalogue.get(id)?.fold;
    const workedAt = Math.max(fold?.turnStartedAt ?? 0, fold?.replies.newestAt ?? 0);
    return Promise.resolve(isForkedSince(this.catalogue, id, workedAt) ? ['superseded'] : []);
  }

  queuedMessages(id: string): QueuedMessage[] {
    return this.catalogue.require(id).fold.queued.map(({ rawText, at }) => ({ text: rawText, at }));
  }

  close(): void {
    this.closing.abort();
  }

  /** Runs `act` while no other revival on this home does, since two that found no host would start two. */
  private async exclusively<T>(act: () => Promise<T>): Promise<T> {
    const { env, clock } = this.machine;
    const claim = await pollUntil(clock, CLAIM_TIMEOUT_MS, () =>
      tryClaim(join(stateDirectory(env), 'dsh-hosts'), this.layout.location),
    );
    if (!claim) throw new Refusal('Another window is still starting a dsh host on this home.');
    return act().finally(() => claim.release());
  }

  private async findChannel(
    session: DshSession,
    parent: DshSession | undefined,
    launch: Launch,
  ): Promise<Channel> {
    const { id, fold, problem } = session;
    const { home } = this.layout;
    if (home === null) throw new Refusal(NO_HOME);
    if (problem) throw new Refusal(`${problem.text}.`);
    if (fold.isOneShot)
      throw new Refusal('A one-shot child takes no messages; revive its parent instead.', {
        parent: fold.parentId ?? undefined,
      });
    const locked = this.liveness.locks.has(id);
    const old = !locked && versionOf(session.file) === 0;
    if (locked) this.requireFreeLock(id);
    else {
      const processes = await askProcesses(this.layout, this.machine);
      const uncertainty = this.liveness.uncertaintyAbout(session, processes);
      if (uncertainty) throw unknownLiveness(uncertainty.why);
      if (old && processes.hosts.length > 0)
        return {
          host: await chooseHost(processes.hosts, parent ? [session, parent] : [session]),
        };
    }
    const program = await findDsh(home, launch);
    if (program.speaksAcp) {
      requireResumable(session, program);
      return { acp: program };
    }
    if (old) return { start: program };
    throw new Refusal(
      `A newer dsh wrote this session than ${program.version}, which is the one at ${program.path}.`,
    );
  }

  /** Throws unless the lock was free at the last poll. If it has been taken since, dsh itself declines. */
  private requireFreeLock(id: string): void {
    if (this.liveness.locks.holderOf(id) !== null) {
      const page = this.liveness.pageOf(id) ?? undefined;
      throw new Refusal(
        `Another dsh process has this session open, and only it may write there. Send the message from ${page ?? 'that process'}.`,
        { page },
      );
    }
    const lock = this.liveness.locks.stateOf(id);
    if (lock.kind === 'unknown') throw unknownLiveness(lock.why);
  }

  private async sendThroughHost(
    { address }: WebHost,
    session: DshSession,
    parent: DshSession | undefined,
    text: string,
  ): Promise<void> {
    const rpcId = randomUUID();
    const content = [{ type: 'text', text }];
    const parentId = session.fold.parentId ?? undefined;
    try {
      if (parentId === undefined) {
        await callHost(
          address,
          'session.prompt',
          { sessionId: session.id, mode: 'queue', content },
          { rpcId },
        );
      } else {
        // A child is reached only through a parent that the host has open, and this call opens a root.
        if (!parent?.fold.header?.subagent)
          await callHost(address, 'session.models', { sessionId: parentId });
        const payload = {
          parentSessionId: parentId,
          childSessionId: session.id,
          mode: 'continuable',
          content,
        };
        await callHost(address, 'subagent.prompt', payload, { rpcId });
      }
    } catch (error) {
      const fate =
        error instanceof Declined ? { parent: parentId } : { queued: 'unknown' as const };
      throw new Refusal(
        `The dsh host at ${address} did not take the message: ${errorMessage(error)}`,
        fate,
      );
    }
    await this.awaitDelivery(session, ({ ids }) => ids.includes(rpcId));
  }

  private async sendOverAcp(
    program: DshProgram,
    session: DshSession,
    text: string,
    prompter: Prompter,
  ): Promise<void> {
    const { header, prompts } = session.fold;
    const name = oneLine(nameOf(session));
    const cwd = header?.cwd ?? '';
    const family = new FamilyWatch(session.path, this.machine);
    const { ended } = await promptOverAcp(
      program,
      { sessionId: session.id, name, cwd, text, family, signal: this.closing.signal },
      prompter,
    );
    prompter.waitFor(ended);
    const delivered = this.awaitDelivery(session, ({ count }) => count > prompts.count);
    await Promise.race([delivered, ended.then(() => delivered)]);
  }

  /** Waits until the message is in the log. A host that is killed right after accepting one loses it. */
  private async awaitDelivery(
    session: DshSession,
    arrived: (prompts: SessionFold['prompts']) => boolean,
  ): Promise<void> {
    if (
      await pollUntil(
        this.machine.clock,
        DELIVERY_TIMEOUT_MS,
        () => session.read() && arrived(session.fold.prompts),
      )
    )
      return;
    throw new Refusal(
      `dsh accepted the message, but it is not in the log after ${DELIVERY_TIMEOUT_MS / 1000} s.`,
      { queued: 'unknown' },
    );
  }
}
