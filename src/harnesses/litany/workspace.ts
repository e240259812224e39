import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import {
  Refusal,
  type Launch,
  type LogView,
  type Route,
  type Sighting,
  type Source,
} from '../../core/harness';
import type { Inspection, TranscriptPage } from '../../core/inspection';
import type { UsagePoint } from '../../core/usage-history';
import { GONE, pollingNote } from '../../core/sentences';
import { countOf, oneLine } from '../../core/text';
import { isSuspect } from '../../core/verdict';
import type { Observation, Quote } from '../../core/vocabulary';
import { statOf } from '../../system/files';
import { Git } from '../../system/git';
import type { GitObjects } from '../../system/git-objects';
import {
  FREE,
  changedLocks,
  type LockAnswer,
  type LockQuestion,
  type LockTargets,
} from '../../system/locks/probe';
import type { Machine } from '../../system/machine';
import { Sweep } from '../../system/sweep';
import { AgentPaths, parentIdOf } from './agent-paths';
import { openBranch } from './branch-files';
import { Damaged } from './damaged';
import { findEngine, sendMessage, stopAgents } from './engine';
import { logOf, wordsOf } from './evidence';
import { observe } from './observe';
import { damageOf, readRecord, type AgentRecord } from './record';
import { Refs } from './refs';
import { findHousekeepers } from './roles';
import { inspect, readPage } from './transcript';
import { UsageHistories } from './usage-history';
import { Freshness, WITNESSES } from './witnesses';
import { NO_THRESHOLD, Workflows } from './workflows';

/** How many agents are read at once, which bounds the entries held in memory. */
const BATCH = 100;
/** The safety net, for what moves no ref: mail that no driver came for, and files changed by hand. */
const INBOXES_PER_LOOK = 30;
const RECORDS_PER_LOOK = 3;

interface Known {
  record: AgentRecord;
  observation: Observation;
  freshness: Freshness;
}

/** One litany workspace. It re-reads only the agents whose refs, lock or files have changed. */
export class Workspace implements Source {
  readonly label: string;
  private readonly git: Git;
  private readonly refs: Refs;
  private readonly workflows: Workflows;
  private readonly lockTargets: LockTargets;
  private readonly known = new Map<string, Known>();
  private readonly stale = new Set<string>();
  private readonly damaged = new Damaged();
  private readonly histories = new UsageHistories();
  private readonly nameOf = (id: string): string | undefined => this.known.get(id)?.record.name;
  private readonly inboxSweep = new Sweep(this.known, INBOXES_PER_LOOK);
  private readonly fullSweep = new Sweep(this.known, RECORDS_PER_LOOK);
  /** Whether each child is a housekeeper; false until git has answered. */
  private readonly housekeeping = new Map<string, boolean>();
  /** Trouble ahead, by agent. It raises no alarm, so the source's row has to tell of it. */
  private readonly warnings = new Map<string, string>();
  private locks: LockAnswer = { known: new Map(), otherwise: FREE };

  constructor(
    private readonly location: string,
    private readonly machine: Machine,
    private readonly wake: (() => void) | null,
  ) {
    const gitDir = join(location, 'repo.git');
    this.label = basename(location);
    this.git = new Git(gitDir, machine.env);
    this.refs = new Refs(this.git, gitDir, machine.clock, (id) => this.stale.add(id), wake);
    this.workflows = new Workflows(this.git, this.refs);
    this.lockTargets = machine.locks.track(location);
  }

  async look(question: LockQuestion): Promise<Sighting> {
    await this.refs.refresh();
    this.touchRelatives();
    for (const id of this.stale) this.trackLock(id);
    // Locks before files: a driver that finishes in between must not leave old files beside a free lock.
    const locks = await this.machine.locks.ask(this.lockTargets, question);
    for (const id of changedLocks(this.locks, locks, this.known.keys())) this.stale.add(id);
    this.locks = locks;
    const probedAt = this.machine.clock.elapsed();
    for (const id of this.damaged.due(question.confirm, probedAt)) this.stale.add(id);
    this.check(question.confirm, WITNESSES.everything);
    this.check(locks.known.keys(), WITNESSES.modelCall);
    this.check(this.inboxSweep.next(), WITNESSES.mail);
    this.check(this.fullSweep.next(), WITNESSES.everything);

    const ids = [...this.stale];
    this.stale.clear();
    const present = ids.filter((id) => this.refs.branches.has(id));
    const changed = await this.git
      .withObjects((objects) => this.reread(present, objects))
      .catch((error: unknown) => {
        for (const id of ids) this.stale.add(id);
        throw error;
      });
    const removed = ids.filter((id) => !this.refs.branches.has(id));
    for (const id of removed) this.forget(id);
    this.learnRoles(present);
    return { changed, removed, probedAt, note: this.note() };
  }

  explain(id: string): Quote | null {
    return wordsOf(this.recordOf(id));
  }

  log(id: string): Promise<LogView> {
    return Promise.resolve(logOf(this.recordOf(id)));
  }

  async route(id: string, launch: Launch): Promise<Route> {
    const engine = await findEngine(this.location, await this.refs.era(), launch);
    return { send: (text) => sendMessage(engine, this.recordOf(id).paths, text) };
  }

  async stop(id: string, launch: Launch): Promise<void> {
    const descendants = [...this.locks.known.keys()]
      .filter((other) => other.startsWith(`${id}-`))
      .sort();
    await stopAgents(await findEngine(this.location, await this.refs.era(), launch), [
      id,
      ...descendants,
    ]);
  }

  inspect(id: string): Promise<Inspection> {
    const record = this.recordOf(id);
    return this.git.withObjects(async (objects) =>
      inspect(record, await openBranch(record.paths, objects), this.nameOf),
    );
  }

  olderEntries(id: string, before: number): Promise<TranscriptPage> {
    const { paths } = this.recordOf(id);
    return this.git.withObjects(async (objects) =>
      readPage(await openBranch(paths, objects), before, this.nameOf),
    );
  }

  usageHistory(id: string): Promise<UsagePoint[]> {
    return this.histories.of(this.recordOf(id).paths);
  }

  health(): string {
    const { watch } = this.refs;
    return watch?.listening
      ? 'watching its refs'
      : `polling its refs (${watch?.failure ?? 'no folder of loose refs to watch'})`;
  }

  close(): void {
    this.refs.watch?.close();
    this.machine.locks.untrack(this.lockTargets);
  }

  private recordOf(id: string): AgentRecord {
    const known = this.known.get(id);
    if (!known) throw new Refusal(GONE);
    return known.record;
  }

  /** An agent that comes or goes changes the parent of its children. */
  private touchRelatives(): void {
    const turnover = new Set(
      [...this.stale].filter((id) => this.known.has(id) !== this.refs.branches.has(id)),
    );
    if (turnover.size === 0) return;
    for (const id of this.known.keys()) if (turnover.has(parentIdOf(id) ?? '')) this.stale.add(id);
  }

  private note(): string | null {
    const [first] = this.warnings.values();
    const others =
      this.warnings.size > 1
        ? `${countOf(this.warnings.size - 1, 'other agent has', 'other agents have')} a warning too.`
        : null;
    return (
      [pollingNote(this.refs.watch?.failure ?? null), first, others].filter(Boolean).join(' ') ||
      null
    );
  }

  private check(ids: Iterable<string>, witnesses: typeof WITNESSES.everything): void {
    for (const id of ids) if (this.known.get(id)?.freshness.isStale(witnesses)) this.stale.add(id);
  }

  private trackLock(id: string): void {
    const { inbox } = new AgentPaths(this.location, id);
    this.lockTargets.set(id, inbox, statOf(inbox));
  }

  private async reread(ids: readonly string[], objects: GitObjects): Promise<Observation[]> {
    if (ids.length === 0) return [];
    const thresholds = await this.workflows.resolve(ids, objects);
    const readings = new Map<string, Omit<Known, 'observation'>>();
    for (let start = 0; start < ids.length; start += BATCH) {
      await Promise.all(
        ids.slice(start, start + BATCH).map(async (id) => {
          const branch = this.refs.branches.get(id);
          if (!branch) return;
          if (this.known.has(id)) this.trackLock(id);
          const readAt = Date.now();
          const options = {
            driven: this.locks.known.get(id)?.kind === 'held',
            withGoal: this.wake !== null,
          };
          const record = await readRecord(
            new AgentPaths(this.location, id),
            branch,
            objects,
            options,
          );
          readings.set(id, { record, freshness: new Freshness(record, readAt) });
        }),
      );
    }

    return [...readings].flatMap(([id, reading]) => {
      const parent = parentIdOf(id);
      const observation = observe(reading.record, {
        lock: this.locks.known.get(id) ?? this.locks.otherwise,
        parent: parent !== null && this.refs.branches.has(parent) ? parent : null,
        threshold: thresholds.get(id) ?? NO_THRESHOLD,
        housekeeping: this.housekeeping.get(id) ?? false,
        nameOf: (other) => (readings.get(other) ?? this.known.get(other))?.record.name,
      });
      this.damaged.note(
        id,
        damageOf(reading.record) !== null || thresholds.get(id)?.passing === true,
      );
      const { warning } = observation.usage;
      if (warning === undefined) this.warnings.delete(id);
      else this.warnings.set(id, `${oneLine(observation.name)}: ${warning}`);
      const earlier = this.known.get(id)?.observation;
      // A suspect is reported regardless, since its log may have gained words.
      const same = earlier && !isSuspect(observation) && isDeepStrictEqual(earlier, observation);
      this.known.set(id, { ...reading, observation: same ? earlier : observation });
      return same ? [] : [observation];
    });
  }

  /** Only the tree needs roles, and walking history is slow, so no verdict waits for it. */
  private learnRoles(ids: readonly string[]): void {
    const { wake } = this;
    const children = wake
      ? ids.filter((id) => parentIdOf(id) !== null && !this.housekeeping.has(id))
      : [];
    if (!wake || children.length === 0) return;
    for (const id of children) this.housekeeping.set(id, false);
    const tips = children.flatMap((id) => this.refs.branches.get(id)?.tip ?? []);
    findHousekeepers(this.git, tips).then(
      (found) => {
        for (const id of found.filter((child) => this.housekeeping.get(child) === false)) {
          this.housekeeping.set(id, true);
          this.stale.add(id);
        }
        wake();
      },
      () => children.forEach((id) => this.housekeeping.delete(id)),
    );
  }

  private forget(id: string): void {
    this.known.delete(id);
    this.housekeeping.delete(id);
    this.warnings.delete(id);
    this.damaged.note(id, false);
    this.lockTargets.delete(id);
    this.workflows.forget(id);
  }
}
