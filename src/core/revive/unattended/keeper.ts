/** Carries out the policy for one fleet. Every window and watcher runs one, and they act as one. */

import { isDeepStrictEqual } from 'node:util';
import { errorMessage } from '../../../system/errors';
import { warnOnce } from '../../../system/log';
import { incidentOf } from '../../alarms/incidents';
import { isHandled, type Decision } from '../../model/decision';
import { Refusal } from '../../model/harness';
import {
  KEEP_ALIVE_OFF,
  agentScope,
  coverOf,
  scopeKey,
  type AgentLookup,
  type KeepAliveState,
  type Scope,
} from '../../model/keep-alive';
import type { WatcherSettings } from '../../model/settings';
import type { Agent } from '../../model/vocabulary';
import type { AgentRef, Fleet, FleetUpdate } from '../../monitor/fleet';
import { NOTHING_TO_CANCEL } from '../../wording/keep-alive';
import { Journal, type Attempt } from '../journal';
import { recipientOf } from '../relay';
import { reviveUnattended } from './attempt';
import { filesOf, type Case } from './case';
import { Docket } from './docket';
import { Finder } from './findings';
import { LEASE_MS, isInFlight, type Ledger, type Try } from './ledger';
import { decide, decideEach, dueTimeOf, type Group } from './policy';
import { SharedState } from './shared-state';
import * as upkeep from './upkeep';

/** The time between reviews. The usual one is short enough to renew a lease. */
const REVIEW_MS = { usual: LEASE_MS / 3, polling: 2000 };

/** `withUpdate` says that the state goes with the fleet update that is being taken in. */
type Publish = (state: KeepAliveState, withUpdate: boolean) => void;

export class Keeper {
  private state = KEEP_ALIVE_OFF;
  private readonly shared: SharedState;
  private readonly finder: Finder;
  private readonly docket: Docket;
  private readonly journal: Journal;
  /** The ids of the tries that this process is following. */
  private readonly following = new Set<string>();
  /** The keys of the agents that have completed a turn, until the ledger knows. */
  private readonly completed = new Set<string>();
  private unreadSources: string[] = [];
  private writeProblem: string | null = null;
  private hasNews = true;
  private isActing = false;
  private actedAt = -Infinity;
  private actAgainAt = -Infinity;

  constructor(
    private readonly fleet: Fleet,
    private readonly watcher: WatcherSettings | null = null,
    private readonly publish: Publish = () => undefined,
  ) {
    const { machine } = fleet;
    this.shared = new SharedState(machine, watcher);
    this.journal = new Journal(machine.env, machine.log);
    this.finder = new Finder(fleet, () => (this.hasNews = true));
    this.docket = new Docket(fleet, this.finder);
  }

  /** Takes in the fleet's changes. It publishes at once, so that no alarm is shown before its decision. */
  follow(update: Pick<FleetUpdate, 'changed' | 'removed' | 'sources'>): void {
    const { shared } = this;
    const open = update.sources.filter(({ location }) => this.fleet.isOpen(location));
    const sources = open.map(({ location }) => location);
    const unread = open.flatMap(({ location, reading }) => (reading ? location : []));
    const isSame = isDeepStrictEqual([sources, unread], [shared.sources, this.unreadSources]);
    [shared.sources, this.unreadSources] = [sources, unread];
    if (this.docket.follow(update) || !isSame) this.review(true);
    for (const agent of update.changed) {
      if (!shared.ledger.sightings.has(agent.key)) continue;
      if (hasCompletedTurn(agent)) this.completed.add(agent.key);
      this.hasNews = true;
    }
  }

  /** Does whatever has fallen due. Call it after each poll. With nothing to do it costs three `stat`s. */
  async tick(): Promise<void> {
    const now = this.fleet.machine.clock.now();
    const isDue = now >= this.actAgainAt || now < this.actedAt;
    if (this.isActing || !(this.reload() || this.hasNews || isDue)) return;
    this.isActing = true;
    try {
      await this.act();
      void this.lookIntoCases();
      this.writeProblem = null;
    } catch (error) {
      this.writeProblem = errorMessage(error);
    }
    this.isActing = false;
    const { hasNews } = this;
    this.review();
    this.hasNews = hasNews;
    this.actedAt = now;
    this.actAgainAt = nextReviewAfter(now, this.state.decisions);
  }

  /** What it would do now, for a command whose fleet has settled. It sends and stores nothing. */
  async preview(): Promise<KeepAliveState> {
    const { fleet } = this;
    const dry = new Keeper(fleet, { revivesAll: false, dryRun: true });
    dry.follow({ changed: fleet.agents(), removed: [], sources: fleet.sources() });
    // The review below reports a file that cannot be read.
    await dry.act().catch(() => undefined);
    await dry.lookIntoCases();
    dry.review();
    return dry.state;
  }

  /** Has what spares each agent looked into again, as after a change of settings. */
  refresh(): void {
    this.finder.expire();
    this.hasNews = true;
  }

  /** Turning it on also ends any give-up or cancellation within the scope. */
  async keepAlive(scope: Scope, on: boolean): Promise<void> {
    const { fleet, shared } = this;
    if (on) fleet.requireTrust();
    const lookup: AgentLookup = (id) => fleet.agent({ source: scope.source, id });
    this.reload();
    await shared.storedChoices.turn(scope, on, lookup, shared.standing.watched);
    const onlyThis = { ...KEEP_ALIVE_OFF, scopes: new Map([[scopeKey(scope), true]]) };
    if (on)
      await shared.update((ledger) => {
        for (const [key, sighting] of ledger.sightings) {
          const isHeld = sighting.gaveUp ?? sighting.cancelled;
          if (isHeld && coverOf(agentScope(sighting), onlyThis, lookup))
            upkeep.startAfresh(ledger, key);
        }
      });
    this.review();
  }

  async setPaused(paused: boolean): Promise<void> {
    if (!paused) this.fleet.requireTrust();
    await this.shared.storedChoices.setPaused(paused);
    this.review();
  }

  async setDailyCap(cap: number): Promise<void> {
    await this.shared.storedChoices.setDailyCap(cap);
    this.review();
  }

  /** Calls off the revival of the agent's present alarm. Its next alarm is handled as usual. */
  async cancel(ref: AgentRef): Promise<void> {
    const agent = this.fleet.agent(ref);
    if (!agent?.attention) throw new Refusal(NOTHING_TO_CANCEL);
    const { key, source, id } = agent;
    const incident = incidentOf(agent);
    await this.shared.update(({ sightings }) => {
      const earlier = sightings.get(key);
      const seenAt = earlier?.incident === incident ? earlier.seenAt : this.now();
      sightings.set(key, { ...earlier, source, id, incident, seenAt, cancelled: true });
    });
    this.review();
  }

  private now(): number {
    return this.fleet.machine.clock.now();
  }

  private cases(): Case[] {
    return this.docket.cases(this.shared.standing);
  }

  /** Returns whether anything has changed. A file that cannot be read is left for `review` to report. */
  private reload(): boolean {
    try {
      return this.shared.reload();
    } catch {
      return this.state.problem === null;
    }
  }

  /** Asks the policy, and publishes the result if it differs. It changes nothing. */
  private review(withUpdate = false): void {
    const { shared } = this;
    let problem = this.writeProblem;
    let decisions = new Map<string, Decision>();
    try {
      shared.reload();
      ({ decisions } = decide(this.cases(), shared.ledger, shared.standing, this.now()));
    } catch (error) {
      problem = errorMessage(error);
    }
    const { scopes, paused, dailyCap, watched } = shared.standing;
    if (problem !== null) {
      warnOnce(this.fleet.machine.log, `Keep Alive is not working: ${problem}`);
      for (const { agent } of this.cases())
        if (isHandled(decisions.get(agent.key) ?? { kind: 'send' }))
          decisions.set(agent.key, { kind: 'skip', reason: 'no-ledger' });
    }
    const state = { scopes, paused, dailyCap, watched, decisions, deeds: shared.deeds, problem };
    this.hasNews = true;
    if (!isDeepStrictEqual(state, this.state)) this.publish((this.state = state), withUpdate);
  }

  /** Brings the ledger up to date, and starts the tries that are due. */
  private async act(): Promise<void> {
    const { shared } = this;
    shared.reload();
    const { unidentified } = shared;
    if (unidentified.length > 0) await shared.readStarts(unidentified);
    this.hasNews = false;
    const completed = [...this.completed];
    const advance = (ledger: Ledger): [Try, Group][] => this.advance(ledger, completed);
    const begun = shared.wouldChange(advance) ? await shared.update(advance) : [];
    for (const key of completed) this.completed.delete(key);
    for (const [one, group] of begun) void this.attempt(one, group);
  }

  /** Returns the tries that it has entered in the ledger, which this process must now make. */
  private advance(ledger: Ledger, completed: readonly string[]): [Try, Group][] {
    const { fleet, shared } = this;
    const [now, cases, { standing }] = [this.now(), this.cases(), shared];
    shared.register(ledger);
    upkeep.keepTime(ledger, now);
    for (const one of ledger.tries.values())
      if (this.following.has(one.id) && !isInFlight(one, now + LEASE_MS * 0.7)) one.heardAt = now;
    upkeep.endAbandoned(ledger, (agent) => fleet.agent(agent), now);
    for (const key of completed) upkeep.startAfresh(ledger, key);
    for (const [key, { gaveUp, ...agent }] of ledger.sightings) {
      const attempt = gaveUp && this.newestAttemptOn(agent);
      if (attempt && !attempt.unattended && attempt.id !== gaveUp.attempt)
        upkeep.startAfresh(ledger, key);
    }
    if (!standing.paused) upkeep.takeUp(ledger, cases, now);
    const { decisions, due } = decide(cases, ledger, standing, now);
    upkeep.noteGiveUps(ledger, decisions, (agent) => this.newestAttemptOn(agent)?.id ?? null);
    if (this.watcher?.dryRun) return [];
    return due.map((group) => [upkeep.beginTry(ledger, group, now), group]);
  }

  private newestAttemptOn(ref: AgentRef): Attempt | null {
    const agent = this.fleet.agent(ref);
    const recipient = agent && this.fleet.agent(recipientOf(agent));
    return recipient ? this.journal.lastAttempt(recipient.key) : null;
  }

  /** Gathers findings on the alarms that were taken up. A fork may be among the sessions not read yet. */
  private lookIntoCases(): Promise<void> {
    const agents = filesOf(this.cases(), this.shared.ledger)
      .filter(({ seenAt, sighting }) => seenAt !== null && !sighting?.gaveUp)
      .map(({ agent }) => agent);
    return this.finder.catchUp(agents.filter(({ source }) => !this.unreadSources.includes(source)));
  }

  private async attempt({ id }: Try, group: Group): Promise<void> {
    const { fleet, shared } = this;
    const keys = group.map(({ agent }) => agent.key).join(', ');
    fleet.machine.log.info(`Keep Alive is reviving ${keys}.`);
    this.following.add(id);
    const result = await reviveUnattended(fleet, group, () => this.isStillWanted(id, group));
    if (result === 'needs-confirmation')
      for (const { agent } of group) this.finder.needsConfirmation(agent);
    const outcome = typeof result === 'string' ? null : result;
    await shared
      .update((ledger) => upkeep.endTry(ledger, id, outcome, this.now()))
      .catch((error: unknown) => (this.writeProblem = errorMessage(error)));
    this.following.delete(id);
    this.review();
    await this.tick();
  }

  /** Whether the policy would still send to the whole group, with everything looked up afresh. */
  private async isStillWanted(tryId: string, group: Group): Promise<boolean> {
    const { shared } = this;
    await this.finder.lookAgain(group.flatMap(({ agent }) => this.fleet.agent(agent) ?? []));
    this.review();
    const tries = new Map([...shared.ledger.tries].filter(([id]) => id !== tryId));
    const files = filesOf(this.cases(), { ...shared.ledger, tries });
    const decisions = decideEach(files, shared.standing, this.now());
    return (
      this.state.problem === null &&
      group.every(({ agent }) => dueTimeOf(decisions.get(agent.key)) <= this.now())
    );
  }
}

function hasCompletedTurn({ state, uncertain, debt, fault }: Agent): boolean {
  return state === 'resting' && !uncertain && !debt && !fault;
}

/** When to ask the policy again, if nothing is seen to change before. */
function nextReviewAfter(now: number, decisions: ReadonlyMap<string, Decision>): number {
  let next = now + REVIEW_MS.usual;
  for (const decision of decisions.values()) {
    const awaitsTool = decision.kind === 'wait' && decision.reason === 'tool-running';
    const dueAt = awaitsTool ? now : dueTimeOf(decision);
    next = Math.min(next, dueAt > now ? dueAt : now + REVIEW_MS.polling);
  }
  return next;
}
