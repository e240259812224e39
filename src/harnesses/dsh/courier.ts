import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Refusal, type Launch, type Operator } from '../../core/harness';
import { oneLine } from '../../core/text';
import { tryClaim } from '../../system/claim';
import { errorMessage } from '../../system/errors';
import { isDirectory } from '../../system/files';
import type { Machine } from '../../system/machine';
import { stateDirectory } from '../../system/paths';
import { promptOverAcp } from './acp';
import { Declined, callHost } from './host-api';
import { takeCensus, type Host } from './hosts';
import type { Liveness } from './liveness';
import { isOneShot, nameOf, parentIdOf } from './observe';
import type { OwnHostRecord } from './own-host';
import { findDsh, type DshProgram } from './program';
import type { Session } from './session';

const CALL = { timeoutMs: 30_000 };
const DELIVERY_TIMEOUT_MS = 10_000;
const TURN_TO_CHOOSE_MS = 90_000;
const POLL_MS = 100;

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

  async send(session: Session, text: string, launch: Launch, operator: Operator): Promise<void> {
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
    const route = await this.exclusively(() => this.chooseRoute(session, launch));
    if ('host' in route) await this.sendThroughHost(route.host, session, text);
    else await this.sendOverAcp(route.acp, session, text, operator);
  }

  close(): void {
    this.closing.abort();
  }

  /** Two revivals that each found no host would start two. */
  private async exclusively<T>(act: () => Promise<T>): Promise<T> {
    const { env, clock } = this.machine;
    for (
      const deadline = clock.now() + TURN_TO_CHOOSE_MS;
      clock.now() < deadline;
      await clock.sleep(POLL_MS)
    ) {
      const claim = tryClaim(join(stateDirectory(env), 'dsh-hosts'), this.home);
      if (claim) return act().finally(() => claim.release());
    }
    throw new Refusal('Another window is still starting a dsh host on this home.');
  }

  private async chooseRoute(session: Session, launch: Launch): Promise<Route> {
    const locked = this.liveness.hasLock(session.id);
    const old = !locked && session.file?.version === 0;
    if (!locked) {
      const { hosts, doubt } = await takeCensus(this.home, this.machine);
      const why = doubt ?? this.liveness.remoteDoubt;
      if (why !== null) throw unknownLiveness(why);
      if (old && hosts[0]) return { host: (await hostWithOpen(session, hosts)) ?? hosts[0] };
    }
    const program = await findDsh(this.home, launch);
    if (program.speaksAcp) return { acp: program };
    if (old) return { host: await this.ownHost.start(program) };
    throw new Refusal(
      `A newer dsh wrote this session than ${program.version}, which is the one at ${program.path}.`,
    );
  }

  private async sendThroughHost({ address }: Host, session: Session, text: string): Promise<void> {
    const rpcId = randomUUID();
    const content = [{ type: 'text', text }];
    const parent = parentIdOf(session) ?? undefined;
    try {
      if (parent === undefined) {
        await callHost(
          address,
          'session.prompt',
          { sessionId: session.id, mode: 'queue', content },
          { ...CALL, rpcId },
        );
      } else {
        // A child is reached only through a parent that the host has open, and this call opens it.
        await callHost(address, 'session.models', { sessionId: parent }, CALL);
        const payload = {
          parentSessionId: parent,
          childSessionId: session.id,
          mode: 'continuable',
          content,
        };
        await callHost(address, 'subagent.prompt', payload, { ...CALL, rpcId });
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
    await operator.lendDriver(name);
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
    const { clock } = this.machine;
    for (
      const deadline = clock.now() + DELIVERY_TIMEOUT_MS;
      clock.now() < deadline;
      await clock.sleep(POLL_MS)
    ) {
      session.read();
      if (arrived(session.fold.prompts)) return;
    }
    throw new Refusal(
      `dsh accepted the message, but it is not in the log after ${DELIVERY_TIMEOUT_MS / 1000} s.`,
      { queued: 'unknown' },
    );
  }
}

function unknownLiveness(why: string): Refusal {
  return new Refusal(
    `Foundling cannot tell whether anything drives this session, and a second writer would destroy its log: ${why}.`,
  );
}

/** A host that has a session open, even idle, would go on from its own copy. `subagent.list` tells, and writes nothing. */
async function hostWithOpen(session: Session, hosts: readonly Host[]): Promise<Host | undefined> {
  if (hosts.length === 1) return undefined;
  for (const parentSessionId of [session.id, parentIdOf(session) ?? []].flat()) {
    for (const host of hosts) {
      if (host.running.has(parentSessionId)) return host;
      const { parentAvailable } = await callHost(
        host.address,
        'subagent.list',
        { parentSessionId },
        CALL,
      ).catch((error: unknown) => {
        throw unknownLiveness(
          `the host at ${host.address} would not say whether it has the session open (${errorMessage(error)})`,
        );
      });
      if (parentAvailable === true) return host;
    }
  }
  return undefined;
}
