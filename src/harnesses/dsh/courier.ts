import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Refusal, type Launch, type Operator } from '../../core/harness';
import { oneLine } from '../../core/text';
import { tryClaim } from '../../system/claim';
import { pollUntil } from '../../system/clock';
import { errorMessage } from '../../system/errors';
import { isDirectory } from '../../system/files';
import type { Machine } from '../../system/machine';
import { stateDirectory } from '../../system/paths';
import { promptOverAcp } from './acp';
import { chooseHost, unknownLiveness } from './choose-host';
import { Declined, callHost } from './host-api';
import { takeCensus, type Host } from './hosts';
import type { Liveness } from './liveness';
import { isOneShot, nameOf, parentIdOf } from './observe';
import type { OwnHostRecord } from './own-host';
import { findDsh, type DshProgram } from './program';
import type { Session } from './session';

const DELIVERY_TIMEOUT_MS = 10_000;
const TURN_TO_CHOOSE_MS = 90_000;

type Route = { host: Host } | { acp: DshProgram };

/** Gets a message to a session without ever being its second writer, which destroys a v0 log. */
export class Courier {
  private readonly closing = new AbortController();

  constructor(
    private readonly home: string,
    private readonly machine: Machine,
    private readonly liveness: Liveness,
    private readonly ownHost: OwnHostRecord,
  ) {}

  async send(
    session: Session,
    above: Session | undefined,
    text: string,
    launch: Launch,
    operator: Operator,
  ): Promise<void> {
    const { id, fold, damage } = session;
    const parent = parentIdOf(session) ?? undefined;
    if (damage) throw new Refusal(`${damage.text}.`);
    if (isOneShot(fold))
      throw new Refusal('A one-shot child takes no messages; revive its parent instead.', {
        parent,
      });
    if (this.liveness.holderOf(id) !== null) {
      const page = this.liveness.pageOf(id) ?? undefined;
      throw new Refusal(
        `Another dsh process has this session open, and only it may write there. Send the message from ${page ?? 'that process'}.`,
        { page },
      );
    }
    const driver = this.liveness.driverOf(id, session, false);
    if (this.liveness.hasLock(id) && driver.kind === 'unknown') throw unknownLiveness(driver.why);
    const route = await this.exclusively(() => this.chooseRoute(session, above, launch));
    if ('host' in route) await this.sendThroughHost(route.host, session, above, text);
    else await this.sendOverAcp(route.acp, session, text, operator);
  }

  close(): void {
    this.closing.abort();
  }

  /** Two revivals that each found no host would start two. */
  private async exclusively<T>(act: () => Promise<T>): Promise<T> {
    const { env, clock } = this.machine;
    const claim = await pollUntil(clock, TURN_TO_CHOOSE_MS, () =>
      tryClaim(join(stateDirectory(env), 'dsh-hosts'), this.home),
    );
    if (!claim) throw new Refusal('Another window is still starting a dsh host on this home.');
    return act().finally(() => claim.release());
  }

  private async chooseRoute(
    session: Session,
    above: Session | undefined,
    launch: Launch,
  ): Promise<Route> {
    const locked = this.liveness.hasLock(session.id);
    const old = !locked && session.file?.version === 0;
    if (!locked) {
      const census = await takeCensus(this.home, this.machine);
      const why = this.liveness.doubtAbout(session, census);
      if (why !== null) throw unknownLiveness(why);
      if (old && census.hosts.length > 0)
        return { host: await chooseHost(census.hosts, above ? [session, above] : [session]) };
    }
    const program = await findDsh(this.home, launch);
    if (program.speaksAcp) return { acp: program };
    if (old) return { host: await this.ownHost.start(program) };
    throw new Refusal(
      `A newer dsh wrote this session than ${program.version}, which is the one at ${program.path}.`,
    );
  }

  private async sendThroughHost(
    { address }: Host,
    session: Session,
    above: Session | undefined,
    text: string,
  ): Promise<void> {
    const rpcId = randomUUID();
    const content = [{ type: 'text', text }];
    const parent = parentIdOf(session) ?? undefined;
    try {
      if (parent === undefined) {
        await callHost(
          address,
          'session.prompt',
          { sessionId: session.id, mode: 'queue', content },
          { rpcId },
        );
      } else {
        // A child is reached only through a parent that the host has open, and this call opens a root.
        if (!above?.fold.header?.subagent)
          await callHost(address, 'session.models', { sessionId: parent });
        const payload = {
          parentSessionId: parent,
          childSessionId: session.id,
          mode: 'continuable',
          content,
        };
        await callHost(address, 'subagent.prompt', payload, { rpcId });
      }
    } catch (error) {
      const fate = error instanceof Declined ? { parent } : { queued: 'unknown' as const };
      throw new Refusal(
        `The dsh host at ${address} did not take the message: ${errorMessage(error)}`,
        fate,
      );
    }
    await this.awaitDelivery(session, ({ ids }) => ids.includes(rpcId));
  }

  private async sendOverAcp(
    program: DshProgram,
    session: Session,
    text: string,
    operator: Operator,
  ): Promise<void> {
    const { header, prompts } = session.fold;
    const name = oneLine(nameOf(session));
    if (header?.origin) {
      const parent = parentIdOf(session) ?? undefined;
      throw new Refusal(
        `dsh ${program.version} resumes no child or fork from outside. Send the message from dsh's own page.`,
        { parent },
      );
    }
    const cwd = header?.cwd ?? '';
    if (!isDirectory(cwd))
      throw new Refusal(`dsh resumes a session only in its own folder, and ${cwd} is gone.`);
    await operator.lendDriver(name, []);
    const { ended } = await promptOverAcp(
      program,
      { sessionId: session.id, name, cwd, text, signal: this.closing.signal },
      operator,
    );
    operator.attend(ended);
    const delivered = this.awaitDelivery(session, ({ count }) => count > prompts.count);
    await Promise.race([delivered, ended.then(() => delivered)]);
  }

  /** A host's "accepted" is not durable: a kill right after it loses the message. */
  private async awaitDelivery(
    session: Session,
    arrived: (prompts: Session['fold']['prompts']) => boolean,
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
