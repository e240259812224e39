import type { Clock } from '../system/clock';
import { errorMessage } from '../system/errors';
import type { Sighting, Source } from './harness';
import type { Settings } from './settings';
import { isSuspect, judge, type Proof } from './verdict';
import { agentKey, isDriven, type Agent, type Observation, type SourceStatus } from './vocabulary';

/** Longer than the gap between two drivers, measured at 105 ms or less. */
const SECOND_LOOK_MS = 200;
/** A source that cannot be read is tried again this often. */
const RETRY_MS = 5000;

export function secondLookMs({ lagMs = 0 }: Source): number {
  return Math.max(SECOND_LOOK_MS, lagMs);
}

export interface AgentChanges {
  changed: Agent[];
  /** Keys. */
  removed: string[];
}

interface Tracked {
  /** As last reported, which `agent` overrides while the source cannot be read. */
  observation: Observation;
  agent: Agent;
  proof: Proof | null;
}

/** Turns one source's observations into verdicts, holding back each alarm until it is proven. */
export class SourceMonitor {
  hasLooked = false;
  private readonly tracked = new Map<string, Tracked>();
  /** When each suspicion was first seen, and when it may be confirmed. */
  private readonly suspects = new Map<string, { since: number; dueAt: number }>();
  private readonly driven = new Set<string>();
  private failedAt: number | null = null;

  constructor(
    readonly source: Source,
    public status: SourceStatus & { harness: string },
    private readonly clock: Clock,
    private readonly settings: () => Settings,
  ) {}

  get hasDriven(): boolean {
    return this.driven.size > 0;
  }

  /** The times at which suspicions can be confirmed. */
  get dueTimes(): number[] {
    return [...this.suspects.values()].map(({ dueAt }) => dueAt);
  }

  agents(): Agent[] {
    return [...this.tracked.values()].map(({ agent }) => agent);
  }

  agent(id: string): Agent | undefined {
    return this.tracked.get(id)?.agent;
  }

  /** `insist` names agents to check as thoroughly as a suspect. */
  async look(round: number, insist: readonly string[] = []): Promise<AgentChanges> {
    const now = this.clock.now();
    if (this.failedAt !== null && insist.length === 0 && Math.abs(now - this.failedAt) < RETRY_MS) {
      return { changed: [], removed: [] };
    }
    // A suspicion from the future means that the clock was set back.
    const due = [...this.suspects]
      .filter(([, { since, dueAt }]) => dueAt <= now || since > now)
      .map(([id]) => id);
    try {
      const sighting = await this.source.look({ round, confirm: new Set([...due, ...insist]) });
      return sighting.problem === undefined
        ? this.absorb(sighting, due)
        : this.goBlind(sighting.problem);
    } catch (error) {
      this.failedAt = this.clock.now();
      return this.goBlind(errorMessage(error));
    }
  }

  /** For when the settings that verdicts depend on have changed. */
  rejudge(): Agent[] {
    return [...this.tracked.values()].map(({ observation, proof }) =>
      this.record(observation, proof),
    );
  }

  private absorb(
    { changed, removed, note, partial, host = null, banners = [] }: Sighting,
    due: readonly string[],
  ): AgentChanges {
    const recovered = this.status.problem !== null;
    this.failedAt = null;
    this.status = { ...this.status, problem: null, note, host, banners };
    this.hasLooked ||= !partial;
    for (const id of removed) {
      this.tracked.delete(id);
      this.suspects.delete(id);
      this.driven.delete(id);
    }
    const seen = new Map<string, Observation>();
    for (const id of recovered ? this.tracked.keys() : due) {
      const known = this.tracked.get(id);
      if (known) seen.set(id, known.observation);
    }
    for (const observation of changed) seen.set(observation.id, observation);
    const confirmed = new Set(due);
    return {
      changed: [...seen.values()].map((observation) =>
        this.record(observation, this.prove(observation, confirmed.has(observation.id))),
      ),
      removed: removed.map((id) => agentKey(this.status.location, id)),
    };
  }

  private prove(observation: Observation, confirmed: boolean): Proof | null {
    const { id, changedAt } = observation;
    if (!isSuspect(observation)) {
      this.suspects.delete(id);
      return null;
    }
    const earlier = this.tracked.get(id);
    const unchanged = earlier !== undefined && isSamePlight(earlier.observation, observation);
    if (unchanged && (confirmed || earlier.proof)) {
      this.suspects.delete(id);
      return { words: this.source.explain(id) };
    }
    if (!unchanged || !this.suspects.has(id)) {
      const now = this.clock.now();
      // A file dated in the future must not put its alarm off until then.
      const graceEnds = Math.min(changedAt, now) + this.settings().graceSeconds * 1000;
      this.suspects.set(id, {
        since: now,
        dueAt: Math.max(graceEnds, now + secondLookMs(this.source)),
      });
    }
    return null;
  }

  /** What was last seen stays on show, but none of it is vouched for. */
  private goBlind(problem: string): AgentChanges {
    const repeated = this.status.problem === problem;
    this.hasLooked = true;
    this.status = { ...this.status, problem, banners: [] };
    this.suspects.clear();
    for (const known of this.tracked.values()) known.proof = null;
    return { changed: repeated ? [] : this.rejudge(), removed: [] };
  }

  private record(observation: Observation, proof: Proof | null): Agent {
    const { harness, location, problem } = this.status;
    const shown: Observation =
      problem === null
        ? observation
        : {
            ...observation,
            driver: { kind: 'unknown', why: `its source cannot be read (${problem})` },
          };
    const agent: Agent = {
      key: agentKey(location, observation.id),
      harness,
      source: location,
      ...shown,
      ...judge(shown, proof, this.settings().contextWindows),
    };
    this.tracked.set(agent.id, { observation, agent, proof });
    if (isDriven(agent)) this.driven.add(agent.id);
    else this.driven.delete(agent.id);
    return agent;
  }
}

/** More mail for an orphan is new evidence, but no reason to doubt that it is one. */
function isSamePlight(before: Observation, after: Observation): boolean {
  return (
    before.newestEntry === after.newestEntry &&
    before.driver.kind === after.driver.kind &&
    before.debt?.shape === after.debt?.shape &&
    before.fault?.cause === after.fault?.cause
  );
}
