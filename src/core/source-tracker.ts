import type { Clock } from '../system/clock';
import { errorMessage } from '../system/errors';
import type { Sighting, Source } from './harness';
import type { Settings } from './settings';
import { UNSEEN, UnseenDrivers, hasStirred } from './unseen';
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
  /** As last reported, which `agent` overrides while its driver is in doubt. */
  observation: Observation;
  agent: Agent;
  proof: Proof | null;
}

/** Turns one source's observations into verdicts, holding back each alarm until it is proven. */
export class SourceTracker {
  /** Its last look is over, and left something unread. */
  isBehind = false;
  private readonly tracked = new Map<string, Tracked>();
  /** When each suspicion may be confirmed, in elapsed time, so that setting the clock hurries none. */
  private readonly suspects = new Map<string, number>();
  private readonly driven = new Set<string>();
  private readonly unseen = new UnseenDrivers();
  private retryAt = 0;

  constructor(
    readonly source: Source,
    public status: SourceStatus & { harness: string },
    private readonly clock: Clock,
    private readonly settings: () => Settings,
  ) {}

  get hasDriven(): boolean {
    return this.driven.size > 0;
  }

  get isUndecided(): boolean {
    return this.unseen.isUndecided(this.clock.elapsed());
  }

  /** The elapsed times at which suspicions can be confirmed. */
  get dueTimes(): number[] {
    return [...this.suspects.values()];
  }

  agents(): Agent[] {
    return [...this.tracked.values()].map(({ agent }) => agent);
  }

  agent(id: string): Agent | undefined {
    return this.tracked.get(id)?.agent;
  }

  /** `insist` names agents to check as thoroughly as a suspect. */
  async look(round: number, insist: readonly string[] = []): Promise<AgentChanges> {
    const now = this.clock.elapsed();
    this.isBehind = false;
    if (now < this.retryAt && insist.length === 0) return { changed: [], removed: [] };
    const due = new Set([...this.suspects].flatMap(([id, dueAt]) => (dueAt <= now ? id : [])));
    try {
      const sighting = await this.source.look({ round, confirm: new Set([...due, ...insist]) });
      return sighting.problem === undefined
        ? this.absorb(sighting, due)
        : this.goBlind(sighting.problem);
    } catch (error) {
      this.retryAt = this.clock.elapsed() + RETRY_MS;
      return this.goBlind(errorMessage(error));
    }
  }

  /** For when the settings that verdicts depend on have changed. */
  rejudge(): Agent[] {
    return [...this.tracked.values()].map(({ observation, proof }) =>
      this.record(observation, proof),
    );
  }

  private absorb(sighting: Sighting, due: ReadonlySet<string>): AgentChanges {
    const { changed, removed, partial = false, host = null, banners = [] } = sighting;
    const now = this.clock.elapsed();
    const doubtBefore = this.doubt();
    if (!this.status.remote) {
      for (const after of changed)
        this.unseen.witness(this.tracked.get(after.id)?.observation, after, now);
    }
    const note = this.unseen.suspected ? `Nothing alarms here, because ${UNSEEN}.` : sighting.note;
    this.status = {
      ...this.status,
      reading: this.status.reading && partial,
      problem: null,
      gap: sighting.gap ?? null,
      note,
      host,
      banners,
    };
    this.retryAt = 0;
    this.isBehind = partial;
    for (const id of removed) {
      for (const index of [this.tracked, this.suspects, this.driven]) index.delete(id);
    }
    const seen = new Map<string, Observation>();
    for (const id of this.doubt() === doubtBefore ? due : this.tracked.keys()) {
      const known = this.tracked.get(id);
      if (known) seen.set(id, known.observation);
    }
    for (const observation of changed) seen.set(observation.id, observation);
    const secondLookAt = (sighting.probedAt ?? now) + secondLookMs(this.source);
    return {
      changed: [...seen.values()].map((observation) =>
        this.record(observation, this.prove(observation, due.has(observation.id), secondLookAt)),
      ),
      removed: removed.map((id) => agentKey(this.status.location, id)),
    };
  }

  private prove(observation: Observation, confirmed: boolean, secondLookAt: number): Proof | null {
    const { id, changedAt } = observation;
    if (!isSuspect(this.inDoubt(observation))) {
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
      // A file dated in the future must not put its alarm off until then.
      const stillFor = Math.max(0, this.clock.now() - changedAt);
      const graceEnds = this.clock.elapsed() + this.settings().graceSeconds * 1000 - stillFor;
      this.suspects.set(id, Math.max(graceEnds, secondLookAt));
    }
    return null;
  }

  /** What was last seen stays on show, but none of it is vouched for. */
  private goBlind(problem: string): AgentChanges {
    const repeated = this.status.problem === problem;
    this.status = { ...this.status, reading: false, problem, banners: [] };
    this.suspects.clear();
    for (const known of this.tracked.values()) known.proof = null;
    return { changed: repeated ? [] : this.rejudge(), removed: [] };
  }

  /** Why nothing that the source says of drivers can be trusted, if so. */
  private doubt(): string | null {
    const { problem } = this.status;
    if (problem !== null) return `its source cannot be read (${problem})`;
    return this.unseen.suspected ? UNSEEN : null;
  }

  private inDoubt(observation: Observation): Observation {
    const why = this.doubt();
    return why === null ? observation : { ...observation, driver: { kind: 'unknown', why } };
  }

  private record(observation: Observation, proof: Proof | null): Agent {
    const { harness, location } = this.status;
    const shown = this.inDoubt(observation);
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
    !hasStirred(before, after) &&
    before.driver.kind === after.driver.kind &&
    before.debt?.shape === after.debt?.shape &&
    before.fault?.cause === after.fault?.cause
  );
}
