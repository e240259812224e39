import type { Decision } from '../model/decision';
import type { BlindSpot, FleetEvent } from '../model/event';
import { isSuspect } from '../model/verdict';
import type { Agent } from '../model/vocabulary';
import type { FleetMirror } from '../monitor/mirror';
import {
  alarmEvent,
  blindEvent,
  clearedEvent,
  decisionEvent,
  outcomeEvent,
  quietEvent,
  readyEvent,
  seesAgainEvent,
} from '../wording/events';
import { blindSpotsOf } from './blindness';
import { agentsOf } from './deeds';
import { incidentOf } from './incidents';
import { QuietAgents } from './quiet';

/**
 * How long alarms are held back for `ready` to come first, or for Keep Alive to say whether it spares
 * the agent. A slow source or program must not hide them.
 */
const PATIENCE_MS = 10_000;

export interface FeedOptions {
  quietMinutes: number;
  dryRun: boolean;
}

/** Turns every change in a mirror into events, at once. It stores nothing, so each start reports what stands. */
export class EventFeed {
  /** Each agent that has an alarm, as it was last reported, by its key. */
  private readonly alarms = new Map<string, Agent>();
  private spots = new Map<string, BlindSpot>();
  /** The outcome of each deed that has been reported, by its id. */
  private outcomes = new Map<string, string>();
  private readonly startedAt = Date.now();
  private wasReady = false;
  private hasStarted = false;
  private patience: NodeJS.Timeout | undefined;
  private readonly parts: { dispose(): void }[];

  constructor(
    private readonly mirror: FleetMirror,
    private readonly options: FeedOptions,
    private readonly emit: (events: readonly FleetEvent[]) => void,
  ) {
    this.parts = [
      mirror.onChange(() => this.follow()),
      new QuietAgents(
        mirror,
        () => options.quietMinutes,
        (agents) => emit(agents.map((agent) => quietEvent(agent, Date.now()))),
      ),
    ];
  }

  dispose(): void {
    clearTimeout(this.patience);
    for (const part of this.parts) part.dispose();
  }

  private follow(isPatient = true): void {
    const { mirror } = this;
    this.hasStarted ||= mirror.ready || mirror.stale !== null || !isPatient;
    const alarms = [...mirror.alarming.values()];
    const due = isPatient ? alarms.filter(({ decision }) => !isChecking(decision)) : alarms;
    const isHolding = !this.hasStarted || mirror.receiving;
    if (isHolding || due.length < alarms.length)
      this.patience ??= setTimeout(() => {
        this.patience = undefined;
        this.follow(false);
      }, PATIENCE_MS);
    else {
      clearTimeout(this.patience);
      this.patience = undefined;
    }
    if (isHolding) return;
    const now = Date.now();
    const events = [
      ...this.readiness(now),
      ...this.blindness(now),
      ...this.clearedAlarms(now),
      ...this.deeds(now),
      ...due.flatMap((agent) => this.newsOf(agent, now)),
    ];
    if (events.length > 0) this.emit(events);
  }

  private readiness(now: number): FleetEvent[] {
    const { mirror } = this;
    if (this.wasReady || !mirror.ready) return [];
    this.wasReady = true;
    const readable = mirror.sources.filter(({ problem }) => problem === null);
    return [readyEvent(readable.length, [...mirror.agents()].length, now)];
  }

  private blindness(now: number): FleetEvent[] {
    const before = this.spots;
    this.spots = blindSpotsOf(this.mirror);
    const begun = [...this.spots.values()].filter(
      ({ place, reason }) => before.get(place)?.reason !== reason,
    );
    const ended = [...before.keys()].filter((place) => !this.spots.has(place));
    return [
      ...begun.map((spot) => blindEvent(spot, now)),
      ...ended.map((place) => seesAgainEvent(place, now)),
    ];
  }

  private *clearedAlarms(now: number): Iterable<FleetEvent> {
    for (const [key, last] of this.alarms) {
      const present = this.mirror.agent(key);
      if (present && (present.attention || awaitsConfirmation(present))) continue;
      this.alarms.delete(key);
      yield clearedEvent(last, present, now);
    }
  }

  private deeds(now: number): FleetEvent[] {
    const { mirror, outcomes } = this;
    if (!mirror.ready || mirror.stale !== null || mirror.keepAlive.problem !== null) return [];
    const deeds = mirror.keepAlive.deeds.filter(({ endedAt }) => endedAt >= this.startedAt);
    this.outcomes = new Map(deeds.map(({ id, outcome }) => [id, outcome.reason]));
    return deeds
      .filter(({ id, outcome }) => outcomes.get(id) !== outcome.reason)
      .flatMap((deed) =>
        agentsOf(deed, mirror).flatMap((agent) => outcomeEvent(agent, deed.outcome, now) ?? []),
      );
  }

  /** The events for an agent's alarm, and for Keep Alive's decision on it, if either is new. */
  private newsOf(agent: Agent, now: number): FleetEvent[] {
    const { decision, key } = agent;
    const { dryRun } = this.options;
    const last = this.alarms.get(key);
    if (last === agent) return [];
    this.alarms.set(key, agent);
    const isNew = !last || incidentOf(last) !== incidentOf(agent);
    const events = isNew ? [alarmEvent(agent, now, dryRun)] : [];
    if (!decision || isChecking(decision) || (!isNew && gistOf(last.decision) === gistOf(decision)))
      return events;
    if (decision.kind === 'skip') return [alarmEvent(agent, now, dryRun)];
    const wasAnnounced =
      !isNew &&
      decision.kind === 'send' &&
      last.decision?.kind === 'wait' &&
      !isChecking(last.decision);
    return wasAnnounced ? events : [...events, decisionEvent(agent, decision, now, dryRun)];
  }
}

function isChecking(decision: Decision | undefined): boolean {
  return decision?.kind === 'wait' && decision.reason === 'checking';
}

/** A restarted monitor confirms every alarm anew, and none has ended meanwhile. */
function awaitsConfirmation(agent: Agent): boolean {
  return isSuspect(agent) && agent.cause === null && agent.orphan === null;
}

/** Differs between decisions that are each worth a line. */
function gistOf(decision: Decision | undefined): string | undefined {
  return decision?.kind === 'gave-up' ? decision.id : JSON.stringify(decision);
}
