/** Reads the logs, asks who drives them, and reports the sessions that have changed. */

import { isDeepStrictEqual } from 'node:util';
import type { PollResult, Poller } from '../../core/model/harness';
import type { Observation, Quote } from '../../core/model/vocabulary';
import type { PollRequest } from '../../system/locks/probe';
import type { Catalogue } from './catalogue';
import type { Fold } from './format';
import type { Liveness } from './liveness';
import { MultiMap } from './maps';
import { quoteStart } from './quote';
import type { Session } from './session';
import type { SideFile } from './side-file';

/** Returns another session. The one being observed is then observed again whenever that one changes. */
export type Lookup<F extends Fold> = (id: string) => Session<F> | undefined;

export interface PollerParts<F extends Fold> {
  catalogue: Catalogue<F>;
  liveness: Liveness;
  /** A change to a session's value has that session and its descendants observed again. */
  sideFiles?: readonly Pick<SideFile<unknown>, 'refresh'>[];
  /** How far a log can trail its driver. */
  lagMs?: number;
  /** Puts a session in the common vocabulary, through `observationOf`. */
  observe(session: Session<F>, lookup: Lookup<F>): Observation;
  /** The words in the log that explain an alarm, such as a provider's error. */
  explain?(fold: F): string | null;
}

export class SessionPoller<F extends Fold> implements Poller {
  readonly lagMs: number | undefined;
  private readonly reported = new Map<string, Observation>();
  private readonly driven = new Set<string>();
  /** The ids that each session's observation looked up, and the same the other way round. */
  private readonly lookedUp = new Map<string, Set<string>>();
  private readonly dependents = new MultiMap<string, string>();
  /** The ids to observe. One stays until its log, and those that it looks up, have been read. */
  private readonly pending = new Set<string>();
  /** The ids that have been read since liveness was last polled. */
  private unknownToLiveness = new Set<string>();
  private isFirstPoll = true;

  constructor(private readonly parts: PollerParts<F>) {
    this.lagMs = parts.lagMs;
  }

  async poll(request: PollRequest): Promise<PollResult> {
    const { catalogue, liveness, sideFiles = [] } = this.parts;
    const activeIds = (): string[] => [...liveness.activeIds(), ...this.driven, ...request.confirm];
    if (this.isFirstPoll) await liveness.lookAhead?.();
    this.isFirstPoll = false;
    await catalogue.loadDecoder();
    await catalogue.refresh(activeIds());
    this.takeCatalogueChanges();

    const answer = await liveness.poll(request, this.unknownToLiveness);
    this.unknownToLiveness = new Set();
    const affected = [...(answer === 'all' ? catalogue.ids() : answer), ...request.confirm];
    this.invalidate(affected);
    // A driver may have finished since its log was read, and old rows beside no driver would alarm.
    await catalogue.catchUp(answer === 'all' ? activeIds() : affected);
    catalogue.wantLive(activeIds);
    this.takeCatalogueChanges();

    this.invalidate(catalogue.withDescendants(sideFiles.flatMap((file) => file.refresh())));
    return {
      ...this.report(),
      note: null,
      gap: catalogue.gap,
      partial: catalogue.isBehind,
      unconfirmed: [...request.confirm].filter((id) => this.pending.has(id)),
      probedAt: liveness.steadySince,
      host: liveness.host?.() ?? null,
    };
  }

  explain(id: string): Quote | null {
    const { problem, fold, file } = this.parts.catalogue.require(id);
    return problem ?? quoteStart(this.parts.explain?.(fold) ?? '', file?.path ?? '');
  }

  health(): string {
    return `polling its logs; ${this.parts.liveness.health()}`;
  }

  /** Returns the name under which a session was last reported. */
  nameOf(id: string): string {
    return this.reported.get(id)?.name ?? id;
  }

  /** Returns the name of a session that was read without a poll. */
  nameUnpolled(session: Session<F>): string {
    for (const file of this.parts.sideFiles ?? []) file.refresh();
    return this.parts.observe(session, () => undefined).name;
  }

  private takeCatalogueChanges(): void {
    const { catalogue } = this.parts;
    const { updated, relinked } = catalogue.takeChanges();
    for (const id of updated) this.unknownToLiveness.add(id);
    this.invalidate(updated);
    this.invalidate(catalogue.withDescendants(relinked));
  }

  private invalidate(ids: Iterable<string>): void {
    for (const id of ids) {
      this.pending.add(id);
      for (const dependent of this.dependents.get(id)) this.pending.add(dependent);
    }
  }

  private report(): Pick<PollResult, 'changed' | 'removed'> {
    const { catalogue } = this.parts;
    const changed: Observation[] = [];
    const removed: string[] = [];
    for (const id of this.pending) {
      if (catalogue.isReading(id)) continue;
      const session = catalogue.get(id);
      const lookedUp = new Set<string>();
      const observation =
        session &&
        this.parts.observe(session, (other) => (lookedUp.add(other), catalogue.get(other)));
      for (const other of lookedUp) catalogue.want(other);
      // A session that has yet to be read may show that this one owes nothing.
      if ([...lookedUp].some((other) => catalogue.isReading(other))) continue;
      this.pending.delete(id);
      this.setDependencies(id, lookedUp);
      if (observation?.driver.kind === 'alive') this.driven.add(id);
      else this.driven.delete(id);
      if (!observation) {
        if (this.reported.delete(id)) removed.push(id);
      } else if (!isDeepStrictEqual(observation, this.reported.get(id))) {
        this.reported.set(id, observation);
        changed.push(observation);
      }
    }
    return { changed, removed };
  }

  private setDependencies(id: string, others: Set<string>): void {
    for (const other of this.lookedUp.get(id) ?? []) this.dependents.delete(other, id);
    for (const other of others) this.dependents.add(other, id);
    if (others.size > 0) this.lookedUp.set(id, others);
    else this.lookedUp.delete(id);
  }
}
