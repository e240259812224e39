/**
 * Revives an agent: asks the person, checks liveness, writes the journal, sends, and awaits proof.
 */

import { tryClaim, type Claim } from '../../system/claim';
import { pollUntil } from '../../system/clock';
import { errorMessage } from '../../system/errors';
import { Refusal, type Prompter, type QueuedMessage, type Route } from '../model/harness';
import {
  KIND_OF_REASON,
  type Delivery,
  type Outcome,
  type OutcomeFacts,
  type Resumed,
} from '../model/outcome';
import { deathOf } from '../model/revival';
import { agentKey, isDriven, type Agent } from '../model/vocabulary';
import type { Fleet } from '../monitor/fleet';
import { outcomeOf } from '../wording/outcomes';
import { UP_TO_THE_ROOT, consentFor } from '../wording/reviving';
import { GONE, nameOf } from '../wording/sentences';
import { countOf, oneLine } from '../wording/text';
import { whyUnsendable } from './eligibility';
import { Journal, JournalError, digestOf } from './journal';
import { findLeftovers } from './leftovers';
import { planFor, whyNotRevive, type Plan, type RevivalRequest } from './plan';
import { awaitProof, type ProofResult } from './proof';
import { recipientOf, textForRecipient } from './relay';

/**
 * How long to wait for another window's send. It is longer than a harness may take over one
 * message.
 */
const CLAIM_TIMEOUT_MS = 3 * 60_000;

/** Gets interim outcomes: once the harness has the message, and again if the answer is slow. */
export type Progress = (interim: Outcome) => void;

export interface RevivalListener {
  /** For a caller that stays open. A live driver is then followed for as long as the answer takes. */
  progress?: Progress;
  /**
   * Gets each outcome before the journal does, so that an attempt that nobody heard of stays
   * unfinished.
   */
  tell?(outcome: Outcome): void;
  /** Asked after the last check of the driver. If it says no, the revival is cancelled. */
  isStillWanted?(): Promise<boolean>;
}

/**
 * Makes one attempt. It never throws: an error is an outcome, which says whether the message may
 * have gone.
 */
export async function revive(
  fleet: Fleet,
  request: RevivalRequest,
  prompter: Prompter,
  listener: RevivalListener = {},
): Promise<Outcome> {
  const revival = new Revival(fleet, request, prompter, listener);
  try {
    return await revival.run();
  } catch (error) {
    return revival.fail(error);
  } finally {
    revival.release();
  }
}

/** One request to revive or message an agent, from its first check to its outcome. */
class Revival {
  private readonly journal: Journal;
  private name: string;
  /** The request as it was made, if it was a subagent's revival and now goes to the root. */
  private forSubagent: RevivalRequest | null = null;
  private claims: Claim[] = [];
  private attemptId: string | null = null;
  private delivery: Delivery = 'none';
  private resumed: Resumed | undefined;
  private lastLogged = '';

  constructor(
    private readonly fleet: Fleet,
    private request: RevivalRequest,
    private readonly prompter: Prompter,
    private readonly listener: RevivalListener,
  ) {
    this.journal = new Journal(fleet.machine.env, fleet.machine.log);
    this.name = nameOf(fleet.agent(request) ?? { name: request.id });
  }

  private get key(): string {
    return agentKey(this.request.source, this.request.id);
  }

  async run(): Promise<Outcome> {
    const obstacle = this.checkText() ?? (await this.readdress());
    if (obstacle) return this.finish(obstacle);
    const { fleet, request } = this;
    const launch = fleet.launchFor(request.source);
    // This early check only spares the person a needless question. The one under the claim decides.
    const { plan: early } = await this.decide(await fleet.recheck(request));
    if (typeof early === 'object') return this.finish(early);
    const route = await fleet.source(request.source).sender.route(request.id, launch);
    if (route.attached) await this.prompter.confirmAttached(this.name, route.attached.warnings);
    if (route.consent && !(await this.prompter.agree(consentFor(this.name, route.consent))))
      return this.finish({ reason: 'cancelled' });

    if (!request.isPlainMessage && !this.claim(`revival of ${this.key}`))
      return this.finish({ reason: 'being-revived' });
    const sendClaim = await pollUntil(fleet.machine.clock, CLAIM_TIMEOUT_MS, () =>
      this.claim(this.key),
    );
    if (!sendClaim) return this.finish({ reason: 'being-revived' });
    const { agent, plan } = await this.decide(await fleet.confirm(request));
    if (typeof plan === 'object') return this.finish(plan);
    if ((await this.listener.isStillWanted?.()) === false)
      return this.finish({ reason: 'cancelled' });
    await this.deliver(agent, route, plan);
    sendClaim.release();
    return this.follow(agent);
  }

  fail(error: unknown): Outcome {
    const detail = oneLine(errorMessage(error), 700).replace(/(?<![.!?…])$/, '.');
    if (error instanceof JournalError) return this.finish({ reason: 'no-journal', detail });
    const refusal = error instanceof Refusal ? error : null;
    if (this.delivery === 'unknown' && refusal && refusal.queued !== 'unknown')
      this.delivery = refusal.queued ? 'queued' : 'none';
    if (this.delivery !== 'none') return this.finish({ reason: 'interrupted', detail });
    this.resumed = undefined;
    const reason = refusal?.missingProgram ? 'no-program' : 'not-accepted';
    return this.finish({ reason, detail, ...refusal?.redirect });
  }

  release(): void {
    for (const claim of this.claims.splice(0)) claim.release();
  }

  private checkText(): Omit<OutcomeFacts, 'delivery'> | null {
    const { text } = this.request;
    const detail = text === null ? null : whyUnsendable(text);
    return detail === null ? null : { reason: 'bad-message', detail };
  }

  /** Turns a request for a subagent that takes no messages into one for its root. */
  private async readdress(): Promise<Omit<OutcomeFacts, 'delivery'> | null> {
    const { fleet, request } = this;
    const { text, isPlainMessage } = request;
    const agent = fleet.agent(request)?.relay && (await fleet.confirm(request));
    if (!agent?.relay || text === null) return null;
    if (!isPlainMessage) this.forSubagent = request;
    this.request = {
      ...request,
      ...recipientOf(agent),
      text: textForRecipient(fleet, agent, text, request),
      seenEntry: undefined,
      isRelayed: !isPlainMessage,
    };
    return this.checkText();
  }

  /**
   * Takes a claim that other windows honour. A revival holds one throughout, so that there is only
   * one at a time, and every message holds another while it is sent.
   */
  private claim(name: string): Claim | null {
    const { journal } = this;
    const claim = journal.guard('written', () => tryClaim(journal.directory, name));
    if (claim) this.claims.push(claim);
    return claim;
  }

  /** Plans what to do with an agent that has just been polled. */
  private async decide(agent: Agent | undefined): Promise<{ agent: Agent; plan: Plan }> {
    const { fleet, request, key } = this;
    if (!agent) throw new Refusal(GONE);
    const whyNot = this.checkSubagent();
    if (whyNot) return { agent, plan: whyNot };
    this.name = nameOf(agent);
    const plan = planFor(agent, request, {
      attempts: this.journal.attempts(key),
      receipt: this.journal.receipt(key),
      queue: this.queueOf(agent),
      replyTarget: (await fleet.source(agent.source).sender.replyTargetOf?.(agent.id)) ?? null,
      now: fleet.machine.clock.now(),
    });
    return { agent, plan };
  }

  /** Why the subagent of a relayed revival should not be revived just now, if so. */
  private checkSubagent(): OutcomeFacts | null {
    const { fleet, forSubagent: request } = this;
    if (!request) return null;
    const subagent = fleet.agent(request);
    if (!subagent) throw new Refusal(GONE);
    this.name = nameOf(subagent);
    const now = fleet.machine.clock.now();
    return whyNotRevive(subagent, request, { attempts: [], receipt: null, now });
  }

  /** Writes the attempt in the journal, and then sends the message or starts a driver. */
  private async deliver(agent: Agent, route: Route, plan: 'send' | Resumed): Promise<void> {
    const text = plan === 'send' ? this.request.text : null;
    const { fleet, journal, prompter, key } = this;
    const { machine } = fleet;
    const [leftovers = []] = await findLeftovers([agent], fleet);
    const id = journal.begin(key, {
      at: machine.clock.now(),
      digest: text === null ? null : digestOf(text),
      reply: agent.newestReply,
      entry: agent.newestEntry,
      unattended: this.request.isUnattended,
      death: deathOf((this.forSubagent && fleet.agent(this.forSubagent)) ?? agent),
      leftovers,
      attached: route.attached !== undefined,
    });
    this.attemptId = id;
    const what =
      text === null
        ? `a driver with no message (${plan})`
        : `a message of ${countOf(text.length, 'character')}`;
    machine.log.info(
      `Attempt ${id} on ${key}: ${what}${route.attached ? ', driven from here' : ''}.`,
    );
    if (text === null) {
      if (!route.resume) throw new Refusal(`${this.name} cannot be resumed without a message.`);
      await route.resume();
      if (plan !== 'send') this.resumed = plan;
      return;
    }
    this.delivery = 'unknown';
    await route.send(text, {
      confirmAttached: (name, warnings) => prompter.confirmAttached(name, warnings),
      agree: (consent) => prompter.agree(consent),
      choose: (question, options) => prompter.choose(question, options),
      waitFor: (work) =>
        prompter.waitFor(work.then(() => journal.amend(key, id, { attached: false }))),
    });
    this.delivery = 'queued';
    if (route.attached) journal.amend(key, id, { run: (await fleet.recheck(agent))?.newestRun });
  }

  /** Waits for the answer. `before` is the agent as it was just before the attempt. */
  private async follow(before: Agent): Promise<Outcome> {
    const { fleet, resumed } = this;
    const { progress } = this.listener;
    const readsItLater = isDriven(before) || (before.wait !== null && before.wait.kind !== 'pause');
    const { isPlainMessage, isRelayed } = this.request;
    if ((isPlainMessage || isRelayed) && readsItLater && !resumed) {
      const detail = `It reads the message ${before.wait ? 'when its wait ends' : 'next'}.`;
      return this.finish({ reason: 'sent', detail });
    }
    progress?.(this.finish({ reason: resumed ? 'resumed' : 'sent' }));
    let outcome = this.report(before, await awaitProof(fleet, before));
    if (!progress || outcome.reason !== 'no-answer-yet') return outcome;
    this.release();
    progress(outcome);
    while (outcome.reason === 'no-answer-yet')
      outcome = this.report(before, await awaitProof(fleet, before));
    return outcome;
  }

  /** Works out from the record what became of the message, and finishes with that. */
  private report(before: Agent, { agent, ...facts }: ProofResult): Outcome {
    const { text, isRelayed } = this.request;
    if (text !== null && !this.resumed) {
      const digest = digestOf(text);
      const queue = facts.reason === 'disappeared' ? [] : this.queueOf(agent);
      const isQueued = queue.some((queued) => digestOf(queued.text) === digest);
      const advanced = agent.newestEntry !== before.newestEntry;
      this.delivery = isQueued ? 'queued' : advanced ? 'delivered' : 'unknown';
    }
    const hasAnswered = KIND_OF_REASON[facts.reason] === 'revived';
    return this.finish(hasAnswered && isRelayed ? { ...facts, detail: UP_TO_THE_ROOT } : facts);
  }

  private queueOf({ source, id }: Agent): QueuedMessage[] {
    return this.fleet.source(source).sender.queuedMessages?.(id) ?? [];
  }

  /** Words an outcome, and gives it to the listener, the log and the journal. */
  private finish(facts: Omit<OutcomeFacts, 'delivery'>): Outcome {
    const { delivery, resumed, attemptId } = this;
    const outcome = outcomeOf(this.name, { ...facts, delivery, resumed });
    this.listener.tell?.(outcome);
    // The detail is left out, since an engine's or a provider's words may repeat the message.
    const { reason, failure } = outcome;
    const line = `${attemptId ? `Attempt ${attemptId}` : 'No attempt'} on ${this.key}: ${reason}${failure ? ` (${failure})` : ''}, delivery ${delivery}.`;
    // A slow answer has the same outcome every minute, which is recorded once.
    if (line === this.lastLogged) return outcome;
    this.lastLogged = line;
    this.fleet.machine.log.info(line);
    const endedAt = this.fleet.machine.clock.now();
    if (attemptId) this.journal.amend(this.key, attemptId, { reason, delivery, endedAt });
    return outcome;
  }
}
