import { isDeepStrictEqual } from 'node:util';
import { FamilyIndex, type Family } from '../model/family';
import {
  KEEP_ALIVE_OFF,
  coverOf,
  type Cover,
  type KeepAliveState,
  type Scope,
} from '../model/keep-alive';
import { agentKey, isDriven, type Agent, type SourceStatus } from '../model/vocabulary';
import { MONITOR_UNRESPONSIVE, monitorStopped } from '../wording/sources';
import type { AgentRef, FleetUpdate } from './fleet';

/** Each sort passes over all agents, so one waits for this share of them to have arrived. */
const UNSORTED_SHARE = 1 / 20;

/** A copy of a fleet that runs elsewhere, kept current from its updates. */
export class FleetMirror {
  sources: readonly SourceStatus[] = [];
  /** Whether the first search is over. */
  ready = false;
  /** Only some pieces of a large update have arrived. */
  receiving = false;
  keepAlive: KeepAliveState = KEEP_ALIVE_OFF;
  readonly alarming = new Map<string, Agent>();
  readonly driven = new Map<string, Agent>();
  private readonly all = new Map<string, Agent>();
  /** Hidden agents, while they are not on show. */
  private readonly hidden = new Map<string, Agent>();
  private nextKeepAlive = this.keepAlive;
  private showsHidden = false;
  private isDismissed: (agent: Agent) => boolean = () => false;
  /** By source. */
  private readonly indexes = new Map<string, FamilyIndex>();
  /** How many agents have arrived in pieces since the families were last sorted. */
  private unsorted = 0;
  /** The keys of agents that the restarted monitor has not reported yet. */
  private fromBeforeRestart = new Set<string>();
  private stoppedBecause: string | null = null;
  private unresponsive = false;
  private readonly listeners = new Set<() => void>();

  /** A sentence on why the copy may be out of date, or null. */
  get stale(): string | null {
    if (this.stoppedBecause !== null) return monitorStopped(this.stoppedBecause);
    return this.unresponsive ? MONITOR_UNRESPONSIVE : null;
  }

  onChange(listener: () => void): { dispose(): void } {
    this.listeners.add(listener);
    return { dispose: () => this.listeners.delete(listener) };
  }

  apply({ sources, changed, removed, complete, more = false }: FleetUpdate): void {
    const endsPieces = this.receiving && !more;
    this.receiving = more;
    this.sources = sources;
    this.takeKeepAlive();
    for (const key of removed) this.remove(key);
    for (const agent of changed) {
      this.put(agent);
      this.fromBeforeRestart.delete(agent.key);
    }
    for (const location of this.indexes.keys()) {
      if (complete && !sources.some((source) => source.location === location))
        this.indexes.delete(location);
    }
    // Sorting a large update all at once, or in the turn that draws it, would stall the event loop.
    if (more) this.unsorted += changed.length;
    if (endsPieces || this.unsorted > UNSORTED_SHARE * this.all.size) this.sortFamilies();
    if (complete) {
      for (const key of this.fromBeforeRestart) this.remove(key);
      this.fromBeforeRestart.clear();
      this.ready = true;
      this.stoppedBecause = null;
    }
    this.notify();
  }

  showHidden(show: boolean): void {
    if (show === this.showsHidden) return;
    this.showsHidden = show;
    for (const agent of [...this.all.values(), ...this.hidden.values()]) this.put(agent);
    this.notify();
  }

  /** Sets the test for a dismissed alarm, and applies it anew to the agents with these keys. */
  applyDismissals(isDismissed: (agent: Agent) => boolean, changedKeys: readonly string[]): void {
    this.isDismissed = isDismissed;
    for (const agent of changedKeys.flatMap((key) => this.all.get(key) ?? [])) this.put(agent);
    if (changedKeys.length > 0) this.notify();
  }

  /** Takes in Keep Alive's state, now or with the next update, so that an alarm and its decision come and go together. */
  applyKeepAlive(state: KeepAliveState, withUpdate = false): void {
    this.nextKeepAlive = state;
    if (withUpdate) return;
    this.takeKeepAlive();
    this.notify();
  }

  /** What keeps this scope alive, or null if nothing does. */
  coverOf(scope: Scope): Cover | null {
    return coverOf(scope, this.keepAlive, (id) => this.all.get(agentKey(scope.source, id)));
  }

  markUnresponsive(unresponsive: boolean): void {
    if (unresponsive === this.unresponsive) return;
    this.unresponsive = unresponsive;
    this.notify();
  }

  markStopped(reason: string): void {
    this.stoppedBecause = reason;
    this.receiving = this.unresponsive = false;
    this.fromBeforeRestart = new Set([...this.all.keys(), ...this.hidden.keys()]);
    this.notify();
  }

  agent(key: string): Agent | undefined {
    return this.all.get(key);
  }

  agents(): IterableIterator<Agent> {
    return this.all.values();
  }

  families(source: string): readonly Family[] {
    return this.indexes.get(source)?.roots ?? [];
  }

  family({ id, source }: AgentRef): Family | undefined {
    return this.indexes.get(source)?.family(id);
  }

  /** A hidden agent, which a search can lead to, comes without its relatives. */
  familyEvenIfHidden(ref: AgentRef): Family | undefined {
    const hidden = this.hidden.get(agentKey(ref.source, ref.id));
    if (!hidden) return this.family(ref);
    const alone = new FamilyIndex();
    alone.put(hidden);
    return alone.family(ref.id);
  }

  private sortFamilies(): void {
    for (const { location } of this.sources) this.families(location);
    this.unsorted = 0;
  }

  private takeKeepAlive(): void {
    const state = this.nextKeepAlive;
    if (state === this.keepAlive) return;
    const before = this.keepAlive.decisions;
    this.keepAlive = state;
    for (const key of new Set([...before.keys(), ...state.decisions.keys()])) {
      const agent = this.all.get(key);
      if (agent && !isDeepStrictEqual(agent.decision, state.decisions.get(key))) this.put(agent);
    }
  }

  private put(reported: Agent): void {
    const { key, source } = reported;
    const hasAlarm = reported.attention || reported.dismissed === true;
    const dismissed = hasAlarm && this.isDismissed(reported);
    const judged = hasAlarm ? { ...reported, attention: !dismissed, dismissed } : reported;
    const decision = this.keepAlive.decisions.get(key);
    const agent = decision === judged.decision ? judged : { ...judged, decision };
    if (agent.hidden && !this.showsHidden) {
      this.remove(key);
      this.hidden.set(key, agent);
      return;
    }
    this.hidden.delete(key);
    const index = this.indexes.get(source) ?? new FamilyIndex();
    this.indexes.set(source, index);
    index.put(agent);
    this.all.set(key, agent);
    if (agent.attention) this.alarming.set(key, agent);
    else this.alarming.delete(key);
    if (isDriven(agent)) this.driven.set(key, agent);
    else this.driven.delete(key);
  }

  private remove(key: string): void {
    const agent = this.all.get(key);
    if (agent) this.indexes.get(agent.source)?.remove(agent.id);
    for (const keyed of [this.all, this.hidden, this.alarming, this.driven]) keyed.delete(key);
  }

  private notify(): void {
    for (const listener of this.listeners) listener();
  }
}
