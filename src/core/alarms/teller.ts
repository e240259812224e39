import { errorMessage } from '../../system/errors';
import type { Log } from '../../system/log';
import type { Agent, SourceStatus } from '../model/vocabulary';
import type { FleetMirror } from '../monitor/mirror';
import { countOf } from '../wording/text';
import { BurstDetector, QUIET_MS } from './bursts';
import { isPast, sourcesWithAPast, summarisePast, type PastSummary } from './first-sight';
import { Recoveries } from './recoveries';
import type { ToldAlarms } from './told';
import { byUrgency, shouldBeTold } from './urgency';

/** Where alarms are told, such as the editor's notifications. */
export interface Destination {
  readonly told: ToldAlarms;
  /** While it is off it claims no alarm, so another process that shares `told` can tell them. */
  isOn(): boolean;
  /** Whether it is told of this source. Without this, it is told of all. */
  wants?(source: string): boolean;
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

/** Tells one destination of each burst of alarms, once, and forgets the alarms that are over. */
export class AlarmTeller {
  /** The sources whose past has been read, and waits for its last alarms to be confirmed. */
  private pasts = new Map<string, PendingPast>();
  /** The sources whose past has been dealt with. */
  private readonly summedUp = new Set<string>();
  private readonly bursts = new BurstDetector();
  private timer: NodeJS.Timeout | undefined;
  private readonly recoveries: Recoveries;
  private readonly subscription: { dispose(): void };

  constructor(
    private readonly mirror: FleetMirror,
    private readonly destination: Destination,
    private readonly log: Log,
  ) {
    this.recoveries = new Recoveries(mirror, (agents) => {
      destination.told.forget(agents).catch((error: unknown) => this.report(error));
    });
    this.recoveries.await(destination.told.keys());
    this.subscription = mirror.onChange(() => this.followFleet());
    this.followFleet();
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.recoveries.dispose();
    this.subscription.dispose();
  }

  private followFleet(): void {
    const { mirror } = this;
    if (mirror.receiving) return;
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
    return [...this.mirror.alarming.values()].filter(
      (agent) => shouldBeTold(agent) && this.destination.wants?.(agent.source) !== false,
    );
  }

  private async tell(atStartUp: boolean): Promise<void> {
    const { destination } = this;
    this.bursts.end();
    if (!destination.isOn()) return;
    const due = [...this.pasts.values()].filter(({ dueAt }) => dueAt <= performance.now());
    for (const past of due) await this.tellPast(past).catch((error: unknown) => this.report(error));
    this.awaitPasts();
    const alarms = this.alarmsToTell().filter((agent) => !this.awaitsSummary(agent));
    await destination.told
      .claim(alarms.sort(byUrgency), (untold) => {
        this.log.info(`Told of ${countOf(untold.length, 'alarm')}, first ${untold[0].key}.`);
        destination.tell(untold, atStartUp);
      })
      .catch((error: unknown) => this.report(error));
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
    await destination.told.claimSource(source.location, summary?.alarms ?? [], () => {
      if (!summary) return;
      this.log.info(`Summed up the past of ${source.location}.`);
      destination.tellPast(summary);
    });
  }

  private report(error: unknown): void {
    this.destination.reportProblem(errorMessage(error));
  }
}
