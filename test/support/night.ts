/** Agents that a test dictates, watched by any number of keepers on a clock that only the test moves. */

import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Caution } from '../../src/core/model/decision';
import type { LocalHarness, Route, Source } from '../../src/core/model/harness';
import type { Scope } from '../../src/core/model/keep-alive';
import { DEFAULT_SETTINGS, type Settings } from '../../src/core/model/settings';
import { agentKey, type Failure, type Observation } from '../../src/core/model/vocabulary';
import { Fleet } from '../../src/core/monitor/fleet';
import { FleetMirror } from '../../src/core/monitor/mirror';
import { Journal } from '../../src/core/revive/journal';
import { Keeper } from '../../src/core/revive/unattended/keeper';
import { observation } from './agents';
import { World } from './world';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
const DRIVEN = { kind: 'alive', streaming: true, pid: 1 } as const;
const GONE = { kind: 'gone' } as const;

/** The places at which a monitor can be killed. */
export const STEPS = ['poll', 'route', 'cautions', 'before send', 'after send', 'sleep'] as const;

export interface Message {
  id: string;
  text: string;
  at: number;
  /** The agent as the message found it. */
  before: Observation;
}

export class Night {
  readonly world = new World();
  readonly clock = this.world.clock;
  readonly source = join(this.world.home, 'scripted');
  readonly agents = new Map<string, Observation>();
  readonly messages: Message[] = [];
  readonly cautions = new Map<string, Caution[]>();
  /** A harness gives its cautions once this has settled. */
  checked: Promise<void> | undefined;
  monitors: Monitor[] = [];
  /** Added to an agent's route. It may throw. */
  route: (id: string) => Partial<Route> = () => ({});
  /** What an agent does a second after a message reaches it. */
  model: (id: string) => void = (id) => this.answer(id);
  private timers: { at: number; run(): unknown; owner?: Monitor }[] = [];
  private serial = 0;

  constructor() {
    mkdirSync(this.source);
  }

  put(id: string, facts: Partial<Observation>) {
    const before = this.agents.get(id) ?? observation(id);
    const revision = String(++this.serial);
    this.agents.set(id, { ...before, changedAt: this.clock.now(), revision, ...facts });
  }

  /** Starts a turn in a new driver. */
  work(id: string, facts: Partial<Observation> = {}) {
    const [newestEntry, newestRun] = [`entry ${++this.serial}`, `run ${this.serial}`];
    const turn = { driver: DRIVEN, endedCleanly: false, debt: { shape: 'mail' } } as const;
    const earlier = this.agents.get(id)?.stop;
    const stop = earlier ? { ...earlier, current: false } : null;
    this.put(id, { ...turn, fault: null, stop, newestEntry, newestRun, ...facts });
  }

  answer(id: string) {
    const reply = `reply ${++this.serial}`;
    this.put(id, { debt: { shape: 'reply' }, newestEntry: reply, newestReply: reply });
  }

  finish(id: string) {
    this.answer(id);
    this.put(id, { driver: GONE, debt: null, fault: null, endedCleanly: true });
  }

  /** Ends its driver, and starts one first if it has none. */
  kill(id: string, facts: Partial<Observation> = {}) {
    if (this.agents.get(id)?.driver.kind !== 'alive') this.work(id);
    this.put(id, { driver: GONE, ...facts });
  }

  killInCall(id: string, input: string, facts: Partial<Observation> = {}) {
    const calls = [{ id: `call ${++this.serial}`, tool: 'bash', input }];
    this.kill(id, { debt: { shape: 'tool-window', calls, since: this.clock.now() }, ...facts });
  }

  fail(id: string, failure: Failure, retryAt?: number) {
    this.kill(id, { fault: { cause: 'provider-error', failure, retryAt } });
  }

  scope(id?: string): Scope {
    const { source } = this;
    return id === undefined ? { kind: 'source', source } : { kind: 'agent', source, id };
  }

  /** Opens a window, or with `settings.watcher` a watcher. */
  async start(settings: Partial<Settings> = {}) {
    const monitor = new Monitor(this, { ...DEFAULT_SETTINGS, ...settings });
    this.monitors.push(monitor);
    monitor.fleet.discover();
    await monitor.step();
    return monitor;
  }

  /** Opens a window, and turns Keep Alive on for one agent or for the source. */
  async keepAlive(id?: string) {
    const monitor = await this.start();
    await monitor.keeper.keepAlive(this.scope(id), true);
    return monitor;
  }

  after(milliseconds: number, run: () => unknown, owner?: Monitor) {
    this.timers.push({ at: this.clock.elapsed() + milliseconds, run, owner });
  }

  /** Lets time pass. It goes by seconds while anything is about to happen, and otherwise in strides. */
  async pass(milliseconds: number) {
    const { clock } = this;
    const end = clock.elapsed() + milliseconds;
    while (clock.elapsed() < end) {
      const now = clock.elapsed();
      const waits = [
        ...this.timers.map(({ at }) => at - now),
        ...this.monitors.map((one) => one.calmFor()),
      ];
      clock.time += Math.min(end - now, Math.max(SECOND, Math.min(20 * MINUTE, ...waits)));
      const due = this.timers.filter(({ at }) => at <= clock.elapsed());
      this.timers = this.timers.filter((timer) => !due.includes(timer));
      for (const { run, owner } of due) await (owner ? owner.run(run) : run());
      for (const monitor of this.monitors) await monitor.step();
    }
  }

  /** The seconds after `since` at which an agent was written to. */
  sentTo(id: string, since: number) {
    return this.messages.filter((one) => one.id === id).map(({ at }) => (at - since) / SECOND);
  }

  receive(id: string, text: string) {
    this.messages.push({ id, text, at: this.clock.now(), before: this.agents.get(id)! });
    this.work(id);
    const { newestRun } = this.agents.get(id)!;
    this.after(SECOND, () => {
      const agent = this.agents.get(id)!;
      if (agent.newestRun === newestRun && agent.driver.kind === 'alive') this.model(id);
    });
  }
}

/** One window or watcher: a fleet and its keeper, wired as the worker wires them. */
export class Monitor {
  readonly mirror = new FleetMirror();
  readonly fleet: Fleet;
  readonly keeper: Keeper;
  /** Says whether it is killed on reaching a step. */
  diesAt: (step: (typeof STEPS)[number]) => boolean = () => false;
  private isDead = false;
  private readonly seen = new Map<string, Observation>();
  private readonly claims = new Set<string>();
  private readonly journal: Journal;

  constructor(
    private readonly night: Night,
    settings: Settings,
  ) {
    const { clock, world, source } = night;
    const sleep = async (milliseconds: number) => {
      await new Promise<void>((wake) => night.after(milliseconds, wake, this));
      await this.reach('sleep');
    };
    const own = { now: () => clock.now(), elapsed: () => clock.elapsed(), sleep };
    const harness: LocalHarness = {
      name: 'scripted',
      programs: [],
      findProgram: () => [],
      defaultRoots: () => [source],
      sourceFolders: () => [],
      sourcesIn: (root) => (root === source ? [root] : []),
      sourcesNear: () => [],
      open: () => this.open(),
    };
    this.journal = new Journal(world.env);
    this.fleet = new Fleet([harness], { ...world.machine, clock: own }, this.journal, settings, {
      update: (update) => {
        this.keeper.follow(update);
        this.mirror.apply(update);
      },
      wake: () => undefined,
    });
    this.keeper = new Keeper(this.fleet, settings.watcher, (state, withUpdate) =>
      this.mirror.applyKeepAlive(state, withUpdate),
    );
  }

  agent(id: string) {
    return this.mirror.agent(agentKey(this.night.source, id))!;
  }

  decision(id: string) {
    return this.mirror.keepAlive.decisions.get(agentKey(this.night.source, id));
  }

  kill() {
    this.isDead = true;
    this.night.monitors = this.night.monitors.filter((other) => other !== this);
  }

  step() {
    return this.run(() => void this.fleet.poll().then(() => this.keeper.tick()));
  }

  /** Runs `act` and all that follows from it at this instant. A dead process's claims end with it. */
  async run(act: () => unknown) {
    const before = this.listClaims();
    if (!this.isDead) act();
    await setImmediate();
    for (const claim of this.listClaims()) if (!before.includes(claim)) this.claims.add(claim);
    if (this.isDead) for (const claim of this.claims) rmSync(claim, { force: true });
  }

  /** For how long nothing needs this monitor to be polled. */
  calmFor() {
    const isBehind = [...this.night.agents].some(([id, agent]) => this.seen.get(id) !== agent);
    if (isBehind || this.fleet.dueTimes().length > 0) return 0;
    const waits = [...this.mirror.keepAlive.decisions.values()].map((decision) => {
      if (decision.kind !== 'wait') return decision.kind === 'send' ? 0 : Infinity;
      if (decision.until !== null) return decision.until - this.night.clock.now();
      return decision.reason === 'checking' || decision.reason === 'slot' ? 0 : MINUTE;
    });
    return Math.min(...waits);
  }

  private listClaims() {
    const { directory } = this.journal;
    return (existsSync(directory) ? readdirSync(directory) : [])
      .filter((name) => name.endsWith('.claim'))
      .flatMap((name) =>
        readdirSync(join(directory, name)).map((owner) => join(directory, name, owner)),
      );
  }

  private async reach(step: (typeof STEPS)[number]) {
    if (!this.isDead && this.diesAt(step)) this.kill();
    if (this.isDead) await new Promise(() => undefined);
  }

  private open(): Source {
    const { night, seen } = this;
    const send = async (id: string, text: string) => {
      await this.reach('before send');
      night.receive(id, text);
      await this.reach('after send');
    };
    const poll = async () => {
      await this.reach('poll');
      const changed = [...night.agents.values()].filter((one) => seen.get(one.id) !== one);
      for (const agent of changed) seen.set(agent.id, agent);
      return { changed, removed: [], note: null };
    };
    return {
      label: 'scripted',
      poller: { poll, explain: () => null, health: () => '' },
      history: null as never,
      sender: {
        route: async (id) => {
          await this.reach('route');
          return { send: (text) => send(id, text), ...night.route(id) };
        },
        cautionsFor: async (id) => {
          await this.reach('cautions');
          await night.checked;
          return night.cautions.get(id) ?? [];
        },
      },
      close: () => undefined,
    };
  }
}
