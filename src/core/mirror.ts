import { evidenceOf } from './alarms';
import { familiesOf, membersOf, type Family } from './family';
import type { FleetUpdate } from './fleet';
import { isDriven, type Agent, type SourceStatus } from './vocabulary';

interface Lineage {
  roots: Family[];
  byKey: Map<string, Family>;
}

/** A copy of a fleet that runs elsewhere, kept current from its updates. */
export class FleetMirror {
  sources: readonly SourceStatus[] = [];
  searched: readonly string[] = [];
  /** Whether the first search is over. */
  ready = false;
  /** Why what it shows may be out of date. */
  stale: string | null = null;
  readonly needy = new Map<string, Agent>();
  readonly driven = new Map<string, Agent>();
  private readonly all = new Map<string, Agent>();
  /** Hidden agents, while they are not on show. */
  private readonly concealed = new Map<string, Agent>();
  private showsHidden = false;
  private dismissals: ReadonlyMap<string, string> = new Map();
  /** By source; built when asked for, and dropped when its order may have changed. */
  private readonly lineages = new Map<string, Lineage>();
  /** Agents from before a restart that the new fleet has yet to vouch for. */
  private inherited = new Set<string>();
  private readonly listeners = new Set<() => void>();

  onChange(listener: () => void): { dispose(): void } {
    this.listeners.add(listener);
    return { dispose: () => this.listeners.delete(listener) };
  }

  apply({ sources, searched, changed, removed, complete }: FleetUpdate): void {
    this.sources = sources;
    this.searched = searched;
    for (const key of removed) this.remove(key);
    for (const agent of changed) this.put(agent);
    if (complete) {
      for (const key of this.inherited) this.remove(key);
      this.ready = true;
      this.stale = null;
    }
    this.notify();
  }

  showHidden(show: boolean): void {
    if (show === this.showsHidden) return;
    this.showsHidden = show;
    for (const agent of [...this.all.values(), ...this.concealed.values()]) this.put(agent);
    this.notify();
  }

  /** The evidence that each agent's alarm had when it was dismissed, by key. */
  setDismissals(dismissals: ReadonlyMap<string, string>): void {
    const keys = new Set([...this.dismissals.keys(), ...dismissals.keys()]);
    const changed = [...keys].filter((key) => this.dismissals.get(key) !== dismissals.get(key));
    this.dismissals = dismissals;
    for (const agent of changed.flatMap((key) => this.all.get(key) ?? [])) this.put(agent);
    if (changed.length > 0) this.notify();
  }

  markStale(reason: string): void {
    this.stale = reason;
    this.inherited = new Set([...this.all.keys(), ...this.concealed.keys()]);
    this.notify();
  }

  agent(key: string): Agent | undefined {
    return this.all.get(key);
  }

  agents(): IterableIterator<Agent> {
    return this.all.values();
  }

  families(source: string): readonly Family[] {
    return this.lineage(source).roots;
  }

  family({ key, source }: Agent): Family | undefined {
    return this.lineage(source).byKey.get(key);
  }

  private lineage(source: string): Lineage {
    let lineage = this.lineages.get(source);
    if (!lineage) {
      const roots = familiesOf([...this.all.values()].filter((agent) => agent.source === source));
      lineage = { roots, byKey: new Map() };
      for (const { family } of membersOf(roots)) lineage.byKey.set(family.agent.key, family);
      this.lineages.set(source, lineage);
    }
    return lineage;
  }

  private put(reported: Agent): void {
    const { key, source } = reported;
    const alarming = reported.attention || reported.dismissed === true;
    const dismissed = alarming && this.dismissals.get(key) === evidenceOf(reported);
    const agent = alarming ? { ...reported, attention: !dismissed, dismissed } : reported;
    if (agent.hidden && !this.showsHidden) {
      this.remove(key);
      this.concealed.set(key, agent);
      return;
    }
    this.concealed.delete(key);
    const family = this.lineages.get(source)?.byKey.get(key);
    if (family && keepsItsPlace(family.agent, agent)) family.agent = agent;
    else this.lineages.delete(source);
    this.all.set(key, agent);
    this.inherited.delete(key);
    if (agent.attention) this.needy.set(key, agent);
    else this.needy.delete(key);
    if (isDriven(agent)) this.driven.set(key, agent);
    else this.driven.delete(key);
  }

  private remove(key: string): void {
    this.lineages.delete(this.all.get(key)?.source ?? '');
    for (const index of [this.all, this.concealed, this.needy, this.driven, this.inherited])
      index.delete(key);
  }

  private notify(): void {
    for (const listener of this.listeners) listener();
  }
}

function keepsItsPlace(before: Agent, after: Agent): boolean {
  return (
    before.parent === after.parent &&
    before.attention === after.attention &&
    before.project === after.project &&
    before.housekeeping === after.housekeeping &&
    isDriven(before) === isDriven(after) &&
    (isDriven(after) || before.changedAt === after.changedAt)
  );
}
