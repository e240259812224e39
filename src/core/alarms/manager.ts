import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/log';
import type { Agent, SourceStatus } from '../model/vocabulary';
import type { FleetMirror } from '../monitor/mirror';
import { countOf } from '../wording/text';
import { BurstDetector, QUIET_MS } from './bursts';
import { isDismissed, type Dismissals, type Dismissed } from './dismissals';
import { isPast, sourcesWithAPast, summarisePast, type PastSummary } from './first-sight';
import { hasRecovered } from './incidents';
import type { ToldAlarms } from './told';
import { byUrgency, shouldBeTold } from './urgency';

/** Where alarms are told, such as the editor's notifications. */
export interface Destination {
  readonly told: ToldAlarms;
  /** While it is off it claims no alarm, so another process that shares `told` can tell them. */
  isOn(): boolean;
  /** How long to hold back, to let another such process go first. */
  delayMs(): number;
  /** Gets one burst, the most urgent agent first. */
  tell(agents: readonly [Agent, ...Agent[]], atStartUp: boolean): void;
  /** Gets a source's past at its first sight, in place of the alarms in it. */
  tellPast(summary: PastSummary): void;
  /** Gets a sentence on a stored file that cannot be read or written. */
  reportProblem(problem: string): void;
}

interface PendingPast {
  source: SourceStatus;
  seenAt: number;
  /** An elapsed time. */
  dueAt: number;
}

/** Follows a fleet's alarms: applies dismissals, tells each alarm once, and forgets those that are over. */
export class AlarmManager {
  private dismissed: Dismissed = new Map();
  /** The keys of the agents that have alarmed, or been dismissed, and have had no driver since. */
  private readonly unrecovered = new Set<string>();
  /** The sources whose past has been read, and waits for its last alarms to be confirmed. */
  private pasts = new Map<string, PendingPast>();
  /** The sources whose past has been dealt with. */
  private readonly summedUp = new Set<string>();
  private readonly bursts = new BurstDetector();
  private timer: NodeJS.Timeout | undefined;
  private readonly subscriptions: { dispose(): void }[];

  constructor(
    private readonly mirror: FleetMirror,
    private readonly dismissals: Dismissals,
    private readonly destination: Destination,
    private readonly log: Log,
  ) {
    this.subscriptions = [
      mirror.onChange(() => this.followFleet()),
      dismissals.store.onChange(() => this.reloadDismissals()),
    ];
    this.reloadDismissals();
  }

  async dismiss(agents: readonly Agent[]): Promise<void> {
    await this.dismissals.add(agents);
    for (const { key } of agents) this.log.info(`Dismissed the alarm of ${key}.`);
    this.reloadDismissals();
  }

  async restoreDismissed(): Promise<void> {
    await this.dismissals.clear();
    this.log.info('Restored every dismissed alarm.');
    this.reloadDismissals();
  }

  /** Takes over what release 0.1.0 dismissed in this editor. After a failure, the next start tries again. */
  async migrateDismissals(editorFolder: string): Promise<void> {
    try {
      const count = await this.dismissals.migrateFrom(editorFolder);
      if (count === 0) return;
      this.log.info(`Moved ${countOf(count, 'dismissal')} to ${this.dismissals.store.path}.`);
      this.reloadDismissals();
    } catch (error) {
      this.destination.reportProblem(`Earlier dismissals were not moved: ${errorMessage(error)}`);
    }
  }

  /** Notes that the person is being asked the agent's permission requests, which then need no telling. */
  markAsked(agent: Agent): void {
    this.destination.told.markAsked(agent).catch((error: unknown) => this.report(error));
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  private reloadDismissals(): void {
    const before = this.dismissed;
    try {
      this.dismissed = this.dismissals.read();
    } catch (error) {
      this.report(error);
      this.dismissed = new Map();
    }
    const after = this.dismissed;
    for (const key of after.keys()) this.unrecovered.add(key);
    const keys = new Set([...before.keys(), ...after.keys()]);
    this.mirror.applyDismissals(
      (agent) => isDismissed(agent, after),
      [...keys].filter((key) => before.get(key) !== after.get(key)),
    );
  }

  private followFleet(): void {
    const { mirror } = this;
    if (mirror.receiving) return;
    this.forgetRecovered();
    const now = performance.now();
    const burst = this.bursts.update(this.alarmsToTell(), mirror.ready, now);
    const known = this.pasts;
    this.pasts = new Map();
    for (const source of sourcesWithAPast(mirror)) {
      const past = known.get(source.location) ?? { seenAt: Date.now(), dueAt: now + QUIET_MS };
      if (!this.summedUp.has(source.location)) this.pasts.set(source.location, { ...past, source });
    }
    if (burst) this.tellIn(burst.dueAt - now, burst.atStartUp);
    else if ([...this.pasts.keys()].some((location) => !known.has(location))) this.awaitPasts();
  }

  /** Sets the timer for the next summary. A burst under way has the timer, and calls this when it ends. */
  private awaitPasts(): void {
    if (this.pasts.size === 0 || this.bursts.isUnderWay) return;
    const dueAt = Math.min(...[...this.pasts.values()].map((past) => past.dueAt));
    this.tellIn(dueAt - performance.now(), true);
  }

  private tellIn(milliseconds: number, atStartUp: boolean): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(
      () => void this.tell(atStartUp),
      Math.max(0, milliseconds) + this.destination.delayMs(),
    );
  }

  private alarmsToTell(): Agent[] {
    return [...this.mirror.alarming.values()].filter(shouldBeTold);
  }

  private async tell(atStartUp: boolean): Promise<void> {
    const { destination } = this;
    this.bursts.end();
    if (!destination.isOn()) return;
    const due = [...this.pasts.values()].filter(({ dueAt }) => dueAt <= performance.now());
    for (const past of due) await this.tellPast(past).catch((error: unknown) => this.report(error));
    this.awaitPasts();
    const alarms = this.alarmsToTell().filter((agent) => !this.awaitsSummary(agent));
    const untold = await destination.told.claim(alarms).catch((error: unknown) => {
      // With no record of what was told, it is better to tell twice than never.
      this.report(error);
      return alarms;
    });
    const [first, ...rest] = untold.sort(byUrgency);
    if (!first) return;
    this.log.info(`Told of ${countOf(untold.length, 'alarm')}, first ${first.key}.`);
    destination.tell([first, ...rest], atStartUp);
  }

  /** Whether an alarm may belong in a summary that is still to come, as during a slow first read. */
  private awaitsSummary(agent: Agent): boolean {
    const { source } = agent;
    if (this.summedUp.has(source)) return false;
    const isDemo = this.mirror.sources.some(({ location, demo }) => demo && location === source);
    return !isDemo && isPast(agent, this.pasts.get(source)?.seenAt ?? Date.now());
  }

  private async tellPast({ source, seenAt }: PendingPast): Promise<void> {
    const { destination } = this;
    this.pasts.delete(source.location);
    this.summedUp.add(source.location);
    const summary = summarisePast(this.mirror, source, seenAt);
    const isFirst = await destination.told.claimSource(source.location, summary?.alarms ?? []);
    if (!isFirst || !summary) return;
    this.log.info(`Summed up the past of ${source.location}.`);
    destination.tellPast(summary);
  }

  /** Once a driver has come, the next alarm is a new one, even if its evidence is the same. */
  private forgetRecovered(): void {
    const { alarming, driven } = this.mirror;
    for (const key of alarming.keys()) this.unrecovered.add(key);
    const agents = [...driven.values()].filter(
      (agent) => hasRecovered(agent) && this.unrecovered.delete(agent.key),
    );
    if (agents.length === 0) return;
    Promise.all([this.destination.told.forget(agents), this.dismissals.remove(agents)]).then(
      () => this.reloadDismissals(),
      (error: unknown) => this.report(error),
    );
  }

  private report(error: unknown): void {
    this.destination.reportProblem(errorMessage(error));
  }
}
