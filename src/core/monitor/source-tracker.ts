import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '../../system/clock';
import { errorMessage } from '../../system/errors';
import { NO_LOCKS } from '../../system/locks';
import type { Machine } from '../../system/machine';
import type { PollResult, Source } from '../model/harness';
import { DAY_MS, type Settings } from '../model/settings';
import { isSuspect, judge, type Confirmation } from '../model/verdict';
import {
  agentKey,
  isDriven,
  type Agent,
  type Observation,
  type SourceStatus,
} from '../model/vocabulary';
import { LIVENESS_UNKNOWN_HERE } from '../wording/platforms';
import { HIDDEN_DRIVERS, HIDDEN_DRIVERS_GAP, uncertainAgentsGap } from '../wording/sources';
import { joinSentences } from '../wording/text';
import { logAlarmChange, logSourceChange } from './change-log';
import { HiddenDriverDetector, hasProgressed } from './hidden-drivers';
import type { OwnActions } from './own-actions';
import type { StopClassifier } from './stops';

/**
 * The least time between the two polls that confirm an alarm. The gap between one driver and the
 * next was measured at 105 ms or less.
 */
const CONFIRM_AFTER_MS = 200;
/** A source that cannot be read is tried again this often. */
const RETRY_MS = 5000;
/** A change this soon after we sent to an agent is taken to be caused by us. */
const OWN_CHANGE_MS = 60_000;

/** What the trackers of one fleet share. */
export interface TrackerContext {
  machine: Machine;
  ownActions: OwnActions;
  stops: StopClassifier;
  settings(): Settings;
}

export interface AgentChanges {
  changed: Agent[];
  /** The keys of the agents that are gone. */
  removed: string[];
}

interface Tracked {
  /** As the source reported it. `agent` may differ, as when the whole source is uncertain. */
  observation: Observation;
  agent: Agent;
  confirmation: Confirmation | null;
}

/**
 * Turns one source's observations into verdicts. An agent that would alarm is first a suspect, and is
 * confirmed once its grace has passed and a second poll agrees.
 */
export class SourceTracker {
  /** Its last poll left agents unread. */
  isBehind = false;
  private readonly tracked = new Map<string, Tracked>();
  /**
   * When each suspect can be confirmed. These are elapsed times, so setting the clock changes none.
   */
  private readonly suspects = new Map<string, number>();
  private readonly driven = new Set<string>();
  private readonly hiddenDrivers = new HiddenDriverDetector();
  /** Agents that would alarm if their driver were known to be gone, with why it is not known. */
  private readonly uncertainSuspects = new Map<string, string>();
  private hasMetLimit = false;
  /** When a verdict changes though no file does: a provider's limit lifts, or an alarm lapses. */
  private readonly expiries = new Map<string, number>();
  private readonly clock: Clock;
  private suspectsHiddenDrivers = false;
  private backOffUntil = 0;

  constructor(
    readonly source: Source,
    public status: SourceStatus & { harness: string },
    private readonly context: TrackerContext,
  ) {
    this.clock = context.machine.clock;
  }

  get hasDriven(): boolean {
    return this.driven.size > 0;
  }

  /** Files have begun to change with no driver in sight, and it is too soon to tell why. */
  get isUndecided(): boolean {
    return this.hiddenDrivers.isUndecided(this.clock.elapsed());
  }

  /** The elapsed times at which suspects can be confirmed. */
  get dueTimes(): number[] {
    return [...this.suspects.values()];
  }

  agents(): Agent[] {
    return [...this.tracked.values()].map(({ agent }) => agent);
  }

  agent(id: string): Agent | undefined {
    return this.tracked.get(id)?.agent;
  }

  /** Whether this routine poll can be left out. Never while anything is about to alarm, or is in doubt. */
  skipsPoll(): boolean {
    const { reading, problem } = this.status;
    if (reading || problem !== null || this.suspects.size > 0) return false;
    return this.source.poller.skipsPoll?.() ?? false;
  }

  /** Polls the source. The agent in `also` is checked along with the suspects that are due. */
  async poll(pollId: number, also?: { id: string; recheckOnly: boolean }): Promise<AgentChanges> {
    const now = this.clock.elapsed();
    this.isBehind = false;
    if (now < this.backOffUntil && !also) return { changed: [], removed: [] };
    const due = new Set([...this.suspects].flatMap(([id, dueAt]) => (dueAt <= now ? id : [])));
    try {
      const result = await this.source.poller.poll({
        pollId,
        confirm: new Set([...due, ...(also ? [also.id] : [])]),
        recheckOnly: due.size === 0 && also?.recheckOnly,
      });
      for (const id of result.unconfirmed ?? []) due.delete(id);
      return result.problem === undefined
        ? this.apply(result, due)
        : this.markUnreadable(result.problem);
    } catch (error) {
      this.backOffUntil = this.clock.elapsed() + RETRY_MS;
      return this.markUnreadable(errorMessage(error));
    }
  }

  /** Makes the next poll skip any back-off or cache. */
  refresh(): void {
    this.backOffUntil = 0;
    this.source.poller.refresh?.();
  }

  /** Replaces `status` only if a field differs, so that comparing the object tells of a change. */
  updateStatus(fields: Partial<Omit<SourceStatus, 'harness'>>): void {
    const before = this.status;
    const names = Object.keys(fields) as (keyof typeof fields)[];
    if (names.every((name) => isDeepStrictEqual(fields[name], before[name]))) return;
    this.status = { ...before, ...fields };
    logSourceChange(this.context.machine.log, before, this.status);
  }

  /** Judges agents again after a change outside the source, such as a setting. */
  rejudge(ids: Iterable<string> = this.tracked.keys()): Agent[] {
    return [...ids].flatMap((id) => {
      const known = this.tracked.get(id);
      return known ? this.judgeAndStore(known.observation, known.confirmation) : [];
    });
  }

  /** The topmost of the agent's ancestors, or itself. */
  rootOf(id: string): Agent | undefined {
    const ancestry = new Set([this.agent(id)]);
    for (const agent of ancestry) ancestry.add(this.agent(agent?.parent ?? '') ?? agent);
    return [...ancestry].at(-1);
  }

  /** Judges the agents that have changed, and the suspects that were `due` when the poll began. */
  private apply(result: PollResult, due: ReadonlySet<string>): AgentChanges {
    const { changed, removed, note, partial = false, host = null, banners = [] } = result;
    const now = this.clock.elapsed();
    const whyBefore = this.whyAllUncertain();
    this.detectHiddenDrivers(changed, now);
    const reading = this.status.reading && partial;
    this.updateStatus({ reading, problem: null, note: this.withLimit(note), host, banners });
    this.backOffUntil = 0;
    this.isBehind = partial;
    const removedKeys = removed.map((id) => agentKey(this.status.location, id));
    for (const key of removedKeys) this.context.stops.forget(key);
    for (const id of removed) logAlarmChange(this.context.machine.log, this.agent(id), undefined);
    for (const index of [
      this.tracked,
      this.suspects,
      this.driven,
      this.uncertainSuspects,
      this.expiries,
    ])
      for (const id of removed) index.delete(id);

    const expired = [...this.expiries].flatMap(([id, at]) => (at <= this.clock.now() ? id : []));
    const toJudge = new Map<string, Observation>();
    for (const id of this.whyAllUncertain() === whyBefore
      ? [...due, ...expired]
      : this.tracked.keys()) {
      const known = this.tracked.get(id);
      if (known) toJudge.set(id, known.observation);
    }
    for (const observation of changed) toJudge.set(observation.id, observation);
    const confirmAt =
      (result.probedAt ?? now) + Math.max(CONFIRM_AFTER_MS, this.source.poller.lagMs ?? 0);
    const agents = [...toJudge.values()].map((observation) =>
      this.judgeAndStore(
        observation,
        this.confirmationOf(observation, due.has(observation.id), confirmAt),
      ),
    );
    this.updateStatus({ gap: result.gap ?? this.uncertaintyGap(), note: this.withLimit(note) });
    return { changed: agents, removed: removedKeys };
  }

  /** Feeds the detector, but only in a container: elsewhere no driver can be hidden. */
  private detectHiddenDrivers(changed: readonly Observation[], now: number): void {
    const { machine, ownActions } = this.context;
    if (this.status.remote || !machine.inContainer) return;
    for (const after of changed) {
      const isOwnChange = (): boolean => {
        const key = agentKey(this.status.location, after.id);
        const attempt = ownActions.lastAttempt(key);
        return attempt !== null && this.clock.now() - attempt.at < OWN_CHANGE_MS;
      };
      this.hiddenDrivers.observe(this.tracked.get(after.id)?.observation, after, now, isOwnChange);
    }
    this.suspectsHiddenDrivers = this.hiddenDrivers.isSuspected(now);
  }

  /** Says once that this system hides the source's drivers. Nothing can mend that, so it is no gap. */
  private withLimit(note: string | null): string | null {
    return this.hasMetLimit ? joinSentences([note, LIVENESS_UNKNOWN_HERE]) : note;
  }

  /** A sentence on the alarms that are held back because drivers cannot be seen, if any. */
  private uncertaintyGap(): string | null {
    if (this.suspectsHiddenDrivers) return HIDDEN_DRIVERS_GAP;
    const [why] = this.uncertainSuspects.values();
    return why === undefined ? null : uncertainAgentsGap(this.uncertainSuspects.size, why);
  }

  /** Confirms a suspect that was due and has not changed. For any other, notes when it falls due. */
  private confirmationOf(
    observation: Observation,
    wasDue: boolean,
    confirmAt: number,
  ): Confirmation | null {
    const { id, changedAt } = observation;
    if (!isSuspect(this.withUncertainty(observation))) {
      this.suspects.delete(id);
      return null;
    }
    const earlier = this.tracked.get(id);
    const unchanged = earlier !== undefined && isSameEvidence(earlier.observation, observation);
    if (unchanged && (wasDue || earlier.confirmation)) {
      this.suspects.delete(id);
      return { words: this.source.poller.explain(id) };
    }
    if (!unchanged || !this.suspects.has(id)) {
      // The time is clamped, or a file dated in the future would put its alarm off until then.
      const stillFor = Math.max(0, this.clock.now() - changedAt);
      const graceEnds =
        this.clock.elapsed() + this.context.settings().graceSeconds * 1000 - stillFor;
      this.suspects.set(id, Math.max(graceEnds, confirmAt));
    }
    return null;
  }

  /** Records that the source cannot be read. Its agents stay listed, as uncertain. */
  private markUnreadable(problem: string): AgentChanges {
    const repeated = this.status.problem === problem;
    this.updateStatus({ reading: false, problem, gap: null, banners: [] });
    this.suspects.clear();
    for (const known of this.tracked.values()) known.confirmation = null;
    return { changed: repeated ? [] : this.rejudge(), removed: [] };
  }

  /** Why every driver in this source is uncertain, or null. */
  private whyAllUncertain(): string | null {
    const { problem } = this.status;
    if (problem !== null) return `its source cannot be read (${problem})`;
    return this.suspectsHiddenDrivers ? HIDDEN_DRIVERS : null;
  }

  private withUncertainty(observation: Observation): Observation {
    const why = this.whyAllUncertain();
    return why === null ? observation : { ...observation, driver: { kind: 'unknown', why } };
  }

  private judgeAndStore(observation: Observation, confirmation: Confirmation | null): Agent {
    const { harness, location } = this.status;
    const { id } = observation;
    const key = agentKey(location, id);
    const classified = this.context.stops.classify(
      location,
      this.withUncertainty(observation),
      confirmation !== null,
    );
    const now = this.clock.now();
    const { contextWindows, alarmDays } = this.context.settings();
    const lostDriverAt =
      this.driven.has(id) && classified.driver.kind !== 'alive'
        ? now
        : (this.agent(id)?.lostDriverAt ?? 0);
    // An undated record has no age, so its alarm stands. So does one that waits for a limit to reset.
    const datedAt =
      Math.max(observation.changedAt, lostDriverAt, observation.fault?.retryAt ?? 0) || Infinity;
    const lapsesAt = observation.lapses ? datedAt + alarmDays * DAY_MS : Infinity;
    const verdict = judge(classified, confirmation, contextWindows, now, lapsesAt);
    const agent: Agent = {
      key,
      harness,
      source: location,
      lostDriverAt,
      ...classified,
      ...verdict,
    };
    logAlarmChange(this.context.machine.log, this.agent(id), agent);
    this.tracked.set(id, { observation, agent, confirmation });
    if (isDriven(agent)) this.driven.add(id);
    else this.driven.delete(id);
    const doubt = now > lapsesAt ? null : whyUncertainSuspect(observation);
    const why = doubt === NO_LOCKS ? null : doubt;
    this.hasMetLimit ||=
      observation.driver.kind === 'unknown' && observation.driver.why === NO_LOCKS;
    if (why === null) this.uncertainSuspects.delete(id);
    else this.uncertainSuspects.set(id, why);
    const mayLapse = agent.attention || why !== null;
    const times = [agent.retryAt ?? 0, mayLapse ? lapsesAt + 1 : 0];
    const expiry = Math.min(...times.filter((time) => time > now));
    if (expiry < Infinity) this.expiries.set(id, expiry);
    else this.expiries.delete(id);
    return agent;
  }
}

/** For an agent that would alarm if its driver were known to be gone: why that is not known. */
function whyUncertainSuspect(observation: Observation): string | null {
  const { driver, fault, hidden } = observation;
  if (driver.kind !== 'unknown' || driver.temporary || hidden || fault?.cause === 'stopped')
    return null;
  return isSuspect({ ...observation, driver: { kind: 'gone' } }) ? driver.why : null;
}

/** Whether an alarm on `before` would also hold for `after`. More mail makes no difference. */
function isSameEvidence(before: Observation, after: Observation): boolean {
  return (
    !hasProgressed(before, after) &&
    before.driver.kind === after.driver.kind &&
    before.debt?.shape === after.debt?.shape &&
    before.fault?.cause === after.fault?.cause
  );
}
