import { isDeepStrictEqual } from 'node:util';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Machine } from '../../system/machine';
import { withUsualNames } from '../../system/paths';
import {
  Refusal,
  type Harness,
  type Launch,
  type LocalHarness,
  type Source,
} from '../model/harness';
import { isChosen, type Settings } from '../model/settings';
import type { Agent, SourceStatus } from '../model/vocabulary';
import { DEMO_IS_FOR_BROWSING, UNTRUSTED } from '../wording/sentences';
import { logAlarmChange } from './change-log';
import { discover, type Discovery } from './discovery';
import type { OwnActions } from './own-actions';
import { SourceTracker, type AgentChanges } from './source-tracker';
import { StopClassifier } from './stops';

const UNDECIDED_POLL_MS = 500;
/** A timer can fire a little early. */
const TIMER_SLACK_MS = 5;

/** Poll ids are unique across fleets, since the lock probe keeps one reading for each id. */
let lastPollId = 0;

export type AgentRef = Pick<Agent, 'source' | 'id'>;

export interface FleetUpdate extends AgentChanges {
  sources: SourceStatus[];
  /** Every source has been read once. */
  complete: boolean;
  /** This is one piece of a large update, and more follow. */
  more?: boolean;
}

/** Hears from a fleet that stays open, as the editor's does. */
export interface FleetListener {
  update(update: FleetUpdate): void;
  /** A source has seen a change, and asks for an early poll. */
  wake(): void;
}

/** Every source and its agents. It polls only when told to, as by `PollScheduler`. */
export class Fleet {
  private readonly trackers = new Map<string, SourceTracker>();
  /** Polls of one source never overlap. */
  private readonly queues = new WeakMap<SourceTracker, LimitFunction>();
  private discovery: Discovery = { found: new Map(), unusable: [], searched: [] };
  /** The sources as the listener last heard of them, in JSON. */
  private publishedSources = '';
  private readonly stops: StopClassifier;

  constructor(
    private readonly harnesses: readonly Harness[],
    readonly machine: Machine,
    private readonly ownActions: OwnActions,
    private settings: Settings,
    private readonly listener: FleetListener | null = null,
  ) {
    this.stops = new StopClassifier(ownActions, () => machine.bootedAt());
  }

  configure(settings: Settings): void {
    const same = (['contextWindows', 'alarmDays'] as const).every((name) =>
      isDeepStrictEqual(settings[name], this.settings[name]),
    );
    this.settings = settings;
    if (same) return;
    this.publish({
      changed: [...this.trackers.values()].flatMap((tracker) => tracker.rejudge()),
      removed: [],
    });
  }

  /** Opens the sources that have appeared and closes those that are gone. */
  discover(): void {
    const { log } = this.machine;
    const earlier = this.discovery.found;
    this.discovery = discover(this.harnesses, this.settings, this.machine, this.discovery);
    const { found } = this.discovery;
    const gone = [...this.trackers].filter(
      ([location]) => found.get(location)?.identity !== earlier.get(location)?.identity,
    );
    for (const [location, tracker] of gone) {
      log.info(`Stopped watching ${location}.`);
      tracker.source.close();
      for (const agent of tracker.agents()) {
        logAlarmChange(log, agent, undefined);
        this.stops.forget(agent.key);
      }
      this.trackers.delete(location);
    }
    for (const [location, place] of found) {
      const open = this.trackers.get(location);
      if (open) {
        // A root may have been added over it, or removed.
        open.updateStatus({ named: place.status.named, root: place.status.root });
        continue;
      }
      log.info(`Watching ${location} (${place.status.harness}).`);
      const { listener, machine, ownActions, stops } = this;
      const source = place.open(listener && (() => listener.wake()), this.settings.since);
      const status = { ...place.status, label: source.label };
      this.trackers.set(
        location,
        new SourceTracker(source, status, {
          machine,
          ownActions,
          stops,
          settings: () => this.settings,
        }),
      );
    }
    this.publish({
      changed: [],
      removed: gone.flatMap(([, tracker]) => tracker.agents().map(({ key }) => key)),
    });
  }

  /** Makes the next discovery, and every source's next poll, skip any back-off or cache. */
  refreshSources(): void {
    this.discovery = { ...this.discovery, cache: undefined };
    for (const tracker of this.trackers.values()) tracker.refresh();
  }

  /** Polls every source that is not still busy with its last poll. */
  async poll(): Promise<void> {
    const pollId = ++lastPollId;
    const due = [...this.trackers.values()].filter(
      (tracker) => !this.isBusy(tracker) && !tracker.skipsPoll(),
    );
    await Promise.all(due.map((tracker) => this.enqueue(tracker, () => tracker.poll(pollId))));
  }

  /** Finds the sources and reads all their agents. It confirms no alarm, so it waits for none. */
  async readAll(): Promise<void> {
    this.discover();
    do await this.poll();
    while (this.isBehind());
  }

  /** Reaches final verdicts for a command: polls, waits out any grace, and polls again. */
  async settle(): Promise<void> {
    const { clock } = this.machine;
    await this.readAll();
    await this.waitOutGrace();
    // If files changed with no driver in sight, keep polling until it is clear whether drivers are
    // hidden.
    if (!this.isUndecided()) return;
    while (this.isUndecided()) {
      await clock.sleep(UNDECIDED_POLL_MS);
      await this.poll();
    }
    await this.waitOutGrace();
  }

  /** Polls one agent's source now, and checks its driver as thoroughly as before an alarm. */
  confirm(agent: AgentRef): Promise<Agent | undefined> {
    return this.pollFor(agent, false);
  }

  /** Like `confirm`, but may reuse a costly search for the driver. It is for following an agent. */
  recheck(agent: AgentRef): Promise<Agent | undefined> {
    return this.pollFor(agent, true);
  }

  /**
   * The elapsed times at which suspects can be confirmed. A busy source's overdue ones are left out,
   * since it cannot be polled for them. It wakes the listener when it can.
   */
  dueTimes(): number[] {
    const now = this.machine.clock.elapsed();
    return [...this.trackers.values()].flatMap((tracker) =>
      this.isBusy(tracker) ? tracker.dueTimes.filter((dueAt) => dueAt > now) : tracker.dueTimes,
    );
  }

  hasDriven(): boolean {
    return [...this.trackers.values()].some((tracker) => tracker.hasDriven);
  }

  /** Whether a source has agents left to read, so that the next poll should follow at once. */
  isBehind(): boolean {
    return [...this.trackers.values()].some((tracker) => tracker.isBehind);
  }

  sources(): SourceStatus[] {
    return [...[...this.trackers.values()].map(({ status }) => status), ...this.discovery.unusable];
  }

  searched(): string[] {
    return this.discovery.searched;
  }

  agents(): Agent[] {
    return [...this.trackers.values()].flatMap((tracker) => tracker.agents());
  }

  agentsIn(location: string): Agent[] {
    return this.trackers.get(location)?.agents() ?? [];
  }

  isOpen(location: string): boolean {
    return this.trackers.has(location);
  }

  agent({ source, id }: AgentRef): Agent | undefined {
    return this.trackers.get(source)?.agent(id);
  }

  /** The topmost of the agent's ancestors, or itself. */
  rootOf({ source, id }: AgentRef): Agent | undefined {
    return this.trackers.get(source)?.rootOf(id);
  }

  source(location: string): Source {
    const tracker = this.trackers.get(location);
    if (!tracker) throw new Refusal(`${location} is no longer being watched.`);
    return tracker.source;
  }

  get isTrusted(): boolean {
    return this.settings.trusted;
  }

  requireTrust(): void {
    if (!this.isTrusted) throw new Refusal(UNTRUSTED);
  }

  /** How to run a source's programs. Throws in a workspace that is not trusted. */
  launchFor(location: string): Launch {
    const status = this.trackers.get(location)?.status;
    const harness = this.localHarnesses().find(({ name }) => name === status?.harness);
    const launch = this.launchOf(harness);
    const { demo } = this.settings;
    if (!demo || !status?.demo) return launch;
    // Without a stand-in, the search would find the person's own program.
    if (harness?.programs.every((name) => !demo.executables[name]))
      throw new Refusal(DEMO_IS_FOR_BROWSING);
    return { executables: demo.executables, env: this.machine.env };
  }

  /** The same for a harness's programs, whatever the source. */
  launchOf(harness: LocalHarness | undefined): Launch {
    const { executables, environment, harnessEnvironments } = this.settings;
    this.requireTrust();
    const shared = harness?.ignoresSharedEnvironment ? {} : environment;
    const own = harness && harnessEnvironments[harness.name];
    return { executables, env: withUsualNames({ ...this.machine.env, ...shared, ...own }) };
  }

  /** Those that the person has chosen to read. */
  localHarnesses(): LocalHarness[] {
    return this.harnesses
      .filter((harness) => 'open' in harness)
      .filter(({ name }) => isChosen(this.settings, name));
  }

  /** Whether a command line is any harness's own, even one that the person has not chosen to read. */
  isHarnessProcess(argv: readonly string[]): boolean {
    return this.harnesses.some((harness) => 'open' in harness && harness.isOwnProcess?.(argv));
  }

  close(): void {
    for (const { source } of this.trackers.values()) source.close();
    this.trackers.clear();
  }

  private isBusy(tracker: SourceTracker): boolean {
    return Boolean(this.queues.get(tracker)?.activeCount);
  }

  /** Whether some source has yet to show if its drivers are hidden, as from a container. */
  private isUndecided(): boolean {
    return [...this.trackers.values()].some((tracker) => tracker.isUndecided);
  }

  private async waitOutGrace(): Promise<void> {
    const { clock } = this.machine;
    const dueTimes = this.dueTimes();
    if (dueTimes.length === 0) return;
    const last = dueTimes.reduce((a, b) => Math.max(a, b));
    await clock.sleep(Math.max(0, last - clock.elapsed()) + TIMER_SLACK_MS);
    await this.poll();
  }

  private async pollFor(
    { source, id }: AgentRef,
    recheckOnly: boolean,
  ): Promise<Agent | undefined> {
    const tracker = this.trackers.get(source);
    if (tracker) await this.enqueue(tracker, () => tracker.poll(++lastPollId, { id, recheckOnly }));
    return tracker?.agent(id);
  }

  /** Runs `poll` once the source's earlier polls are over, and publishes what it changed. */
  private enqueue(tracker: SourceTracker, poll: () => Promise<AgentChanges>): Promise<void> {
    const queue = this.queues.get(tracker) ?? pLimit(1);
    this.queues.set(tracker, queue);
    const isOpen = (): boolean => this.trackers.get(tracker.status.location) === tracker;
    return queue(async () => {
      if (!isOpen()) return;
      const { status } = tracker;
      const changes = await poll();
      if (isOpen() && (!isEmpty(changes) || status !== tracker.status)) this.publish(changes);
      this.reviewStops();
      const now = this.machine.clock.elapsed();
      if (tracker.dueTimes.some((dueAt) => dueAt <= now)) this.listener?.wake();
    });
  }

  /** Judges again the agents whose stop turns out to coincide with one in any source. */
  private reviewStops(): void {
    const changed = this.stops.findCoincidences(({ source, id }) => {
      // Families are compared without their source, so that a copied workspace is no coincidence.
      const root = this.rootOf({ source, id });
      return `${root?.id ?? id} ${root?.name ?? ''}`;
    });
    const agents = changed.flatMap(
      ({ source, id }) => this.trackers.get(source)?.rejudge([id]) ?? [],
    );
    if (agents.length > 0) this.publish({ changed: agents, removed: [] });
  }

  /** Tells the listener, unless neither an agent nor a source has changed. */
  private publish(changes: AgentChanges): void {
    if (!this.listener) return;
    const complete = [...this.trackers.values()].every(({ status }) => !status.reading);
    const places = { sources: this.sources(), complete };
    const summary = JSON.stringify(places);
    if (summary === this.publishedSources && isEmpty(changes)) return;
    this.publishedSources = summary;
    this.listener.update({ ...changes, ...places });
  }
}

function isEmpty({ changed, removed }: AgentChanges): boolean {
  return changed.length + removed.length === 0;
}
