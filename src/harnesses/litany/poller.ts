import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { PollResult, Poller } from '../../core/model/harness';
import { isSuspect } from '../../core/model/verdict';
import type { Observation, Quote } from '../../core/model/vocabulary';
import { pollingNote } from '../../core/wording/sources';
import { countOf, oneLine } from '../../core/wording/text';
import { inParallel } from '../../system/concurrency';
import { ifReadable, statOf } from '../../system/files';
import type { GitObjects } from '../../system/git-objects';
import { changedLocks, type LockTargets, type PollRequest } from '../../system/locks/probe';
import type { Machine } from '../../system/machine';
import { RoundRobin, pacer } from '../../system/pace';
import { parentIdOf, type AgentPaths } from './agent-paths';
import { openWorktree } from './branch-files';
import { yogPathOf } from './discovery';
import { evidenceOf } from './evidence';
import { CHECKS, Freshness, UnreadableAgents } from './freshness';
import type { IdleTurns } from './idle-checks';
import { observe, type ExternalState } from './observe';
import { agentsSince } from './recent';
import { ReadAhead } from './read-ahead';
import { firstUnreadable, readRecord, type RecordOptions } from './record';
import { childrenAffected } from './reports';
import { NO_THRESHOLD, Workflows, type Threshold } from './workflows';
import type { Workspace } from './workspace';

/** How many agents wait on git at once. It answers one at a time, so only one entry is in memory. */
const BRANCH_READERS = 100;
/**
 * The sweep's pace. It finds what moves no ref: mail that no driver came for, and files changed by
 * hand.
 */
const INBOXES_PER_POLL = 30;
const RECORDS_PER_POLL = 3;

interface Tracked {
  threshold: Threshold;
  freshness: Freshness;
  /** As last reported. Null until it has been. */
  observation: Observation | null;
}

/** Polls one workspace. It reads again only the agents whose refs, lock or files have changed. */
export class WorkspacePoller implements Poller {
  private readonly workflows: Workflows;
  private readonly lockTargets: LockTargets;
  private readonly tracked = new Map<string, Tracked>();
  private readonly stale = new Set<string>();
  private readonly unreadable = new UnreadableAgents();
  private refreshRequested = false;
  /** Serves only the first reading. */
  private ahead: ReadAhead | null = null;
  private yogPath: string | null | undefined;
  private readonly yogName = (): string | null => {
    if (this.yogPath === undefined)
      this.yogPath = yogPathOf(this.workspace.location, this.machine.env) ?? null;
    return this.yogPath && basename(this.yogPath);
  };
  private readonly inboxSweep = new RoundRobin(this.tracked, INBOXES_PER_POLL);
  private readonly fullSweep = new RoundRobin(this.tracked, RECORDS_PER_POLL);
  /** Each agent's warning. Warnings raise no alarm, so the source's row shows them. */
  private readonly warnings = new Map<string, string>();

  constructor(
    private readonly workspace: Workspace,
    private readonly machine: Machine,
    private readonly idleTurns: IdleTurns,
    private readonly wake: (() => void) | null,
    private readonly since?: number,
  ) {
    this.workflows = new Workflows(workspace.git, workspace.refs, workspace.log);
    this.lockTargets = machine.locks.track(workspace.location);
  }

  async poll(request: PollRequest): Promise<PollResult> {
    const { location, log } = this.workspace;
    const readsAllOnce = this.wake === null && this.since === undefined && this.tracked.size === 0;
    this.ahead = readsAllOnce ? ReadAhead.start(location, log) : null;
    try {
      return await this.readChanges(request);
    } finally {
      this.ahead?.end();
      this.ahead = null;
    }
  }

  private async readChanges(request: PollRequest): Promise<PollResult> {
    const { workspace, machine } = this;
    const sweepsDue = request.confirm.size === 0 && this.isIdle() ? this.idleTurns.take() : 1;
    this.refreshRequested = false;
    if (sweepsDue > 0) for (const id of await workspace.refs.refresh()) this.stale.add(id);
    for (const id of this.stale) this.trackLock(id);
    // Locks are read before files, or a driver that finishes in between would leave old files beside a free lock.
    const locks = await machine.locks.check(this.lockTargets, request);
    for (const id of changedLocks(workspace.locks, locks, this.tracked.keys())) this.stale.add(id);
    workspace.locks = locks;
    const probedAt = machine.clock.elapsed();
    if (this.since !== undefined) this.skipOlder(this.since);
    for (const id of this.unreadable.due(request.confirm, probedAt)) this.stale.add(id);
    if (sweepsDue > 0) {
      this.check(request.confirm, CHECKS.everything);
      this.check(parentsOf(request.confirm), CHECKS.everything);
      this.check(locks.known.keys(), CHECKS.modelCall);
      this.sweep(sweepsDue);
    }
    if (this.stale.size === 0) return { changed: [], removed: [], probedAt, note: this.note() };
    return { ...(await this.readStale()), probedAt, note: this.note() };
  }

  skipsPoll(): boolean {
    return this.isIdle() && this.idleTurns.skip();
  }

  refresh(): void {
    this.refreshRequested = true;
  }

  explain(id: string): Quote | null {
    return evidenceOf(this.workspace.recordOf(id));
  }

  health(): string {
    const { watch } = this.workspace.refs;
    return watch?.listening
      ? 'watching its refs'
      : `polling its refs (${watch?.problem ?? 'no folder of loose refs to watch'})`;
  }

  close(): void {
    this.workspace.refs.watch?.close();
    this.machine.locks.untrack(this.lockTargets);
    this.idleTurns.leave();
  }

  /** Whether nothing is driven or known to have changed. */
  private isIdle(): boolean {
    const { locks, refs } = this.workspace;
    if (this.wake === null || this.refreshRequested) return false;
    return locks.known.size + this.stale.size === 0 && !refs.hasChanges();
  }

  /** Leaves unread the agents that have not changed since then, unless another's verdict needs them. */
  private skipOlder(since: number): void {
    const wanted = agentsSince(this.workspace, this.stale, since);
    for (const id of this.stale) if (!this.tracked.has(id)) this.stale.delete(id);
    for (const id of wanted) if (!this.tracked.has(id)) this.stale.add(id);
  }

  /** Checks the next agents in turn: as many as `polls` polls would, but about one cycle at most. */
  private sweep(polls: number): void {
    const inboxes = Math.min(this.tracked.size, polls * INBOXES_PER_POLL);
    for (let checked = 0; checked < inboxes;) {
      const ids = this.inboxSweep.next();
      this.check(ids, CHECKS.mail);
      if (ids.length > 0) this.check(this.fullSweep.next(), CHECKS.everything);
      checked += ids.length;
    }
  }

  /** Reads the stale agents, and the relatives that they affect. After an error they stay stale. */
  private async readStale(): Promise<Pick<PollResult, 'changed' | 'removed'>> {
    const { git, records, refs } = this.workspace;
    // A child that has ended leaves its result with its parent, and that moves no ref of the parent's.
    this.check(parentsOf(this.stale), CHECKS.mail);
    const ids = new Set(this.stale);
    this.stale.clear();
    const present = [...ids].filter((id) => refs.branches.has(id));
    const removed = [...ids].filter((id) => !refs.branches.has(id));
    for (const id of removed) this.forget(id);
    try {
      const changed = await git.withObjects(async (objects) => {
        await this.reread(present, objects, (child) => ids.add(child));
        // Whether a parent's results are waiting for a verifier depends on its children.
        for (const id of parentsOf(ids)) if (records.get(id)?.inbox.length) ids.add(id);
        return this.observeAll(ids, objects);
      });
      this.loadRoles(present);
      return { changed, removed };
    } catch (error) {
      for (const id of ids) this.stale.add(id);
      throw error;
    }
  }

  /** Returns the note for the source's row: why it is not watched, and its agents' warnings. */
  private note(): string | null {
    const [first] = this.warnings.values();
    const others =
      this.warnings.size > 1
        ? `${countOf(this.warnings.size - 1, 'other agent has', 'other agents have')} a warning too.`
        : null;
    return (
      [pollingNote(this.workspace.refs.watch?.problem ?? null), first, others]
        .filter(Boolean)
        .join(' ') || null
    );
  }

  private check(ids: Iterable<string>, paths: typeof CHECKS.everything): void {
    for (const id of ids) if (this.tracked.get(id)?.freshness.isStale(paths)) this.stale.add(id);
  }

  private trackLock(id: string): void {
    const { inbox } = this.workspace.pathsOf(id);
    this.lockTargets.set(id, inbox, statOf(inbox));
  }

  /**
   * Reads the agents' records, and calls `onChildAffected` for each child whose report may have
   * changed.
   */
  private async reread(
    ids: readonly string[],
    objects: GitObjects,
    onChildAffected: (id: string) => void,
  ): Promise<void> {
    if (ids.length === 0) return;
    const { records } = this.workspace;
    const thresholds = await this.workflows.resolve(ids, objects);
    const read = async (
      paths: AgentPaths,
      found: Pick<RecordOptions, 'files' | 'contents'> = {},
    ): Promise<void> => {
      const { id } = paths;
      const branch = this.workspace.refs.branches.get(id);
      if (!branch) return;
      const earlier = records.get(id);
      if (earlier) this.trackLock(id);
      const readAt = (found.contents && this.ahead?.startedAt) ?? Date.now();
      const record = await readRecord(paths, branch, objects, {
        driven: this.workspace.locks.known.get(id)?.kind === 'held',
        knownStop: earlier?.marks.stop ?? null,
        withGoal: this.wake !== null,
        files: found.files,
        contents: found.contents,
      });
      records.set(id, record);
      this.tracked.set(id, {
        threshold: thresholds.get(id) ?? NO_THRESHOLD,
        freshness: new Freshness(record, readAt),
        observation: this.tracked.get(id)?.observation ?? null,
      });
      childrenAffected(earlier, record).forEach(onChildAffected);
    };
    // Worktrees are read one at a time, since an entry may be many megabytes.
    const pace = pacer();
    const withoutWorktree: AgentPaths[] = [];
    for (const paths of ids.map((id) => this.workspace.pathsOf(id))) {
      const contents = this.ahead?.take(paths.id);
      const files = contents ? null : ifReadable(() => openWorktree(paths));
      if (contents ?? files) await read(paths, { files, contents });
      else withoutWorktree.push(paths);
      await pace();
    }
    await inParallel(withoutWorktree, BRANCH_READERS, (paths) => read(paths));
  }

  /** Observes the agents, and returns the observations that have changed. */
  private async observeAll(ids: ReadonlySet<string>, objects: GitObjects): Promise<Observation[]> {
    const undriven = [...ids].filter((id) => this.workspace.locks.known.get(id)?.kind !== 'held');
    const reports = await this.workspace.reports.of(undriven, objects);
    const verifying = await this.workspace.reports.awaitingVerifier(undriven, objects);
    await this.workspace.roles.load(
      undriven.filter((id) => reports.has(id) && this.workspace.records.get(id)?.marks.conflicted),
    );
    const pace = pacer();
    const changed: Observation[] = [];
    for (const id of ids) {
      const observation = this.observeOne(id, {
        report: reports.get(id),
        awaitsVerifier: verifying.has(id),
      });
      if (observation) changed.push(observation);
      await pace();
    }
    return changed;
  }

  /** Returns the observation of an agent, or null if there is nothing new to report. */
  private observeOne(
    id: string,
    { report, awaitsVerifier }: Pick<ExternalState, 'report' | 'awaitsVerifier'>,
  ): Observation | null {
    const tracked = this.tracked.get(id);
    if (!tracked) return null;
    const record = this.workspace.recordOf(id);
    const { threshold } = tracked;
    const parent = parentIdOf(id);
    const observation = observe(record, {
      report,
      awaitsVerifier,
      lock: this.workspace.locks.known.get(id) ?? this.workspace.locks.otherwise,
      parent: parent !== null && this.workspace.refs.branches.has(parent) ? parent : null,
      threshold,
      role: this.workspace.roles.of(id),
      yogName: this.yogName,
      nameOf: this.workspace.nameOf,
    });
    const unreadable = firstUnreadable(record);
    // The reason may quote an entry, so only the path is logged.
    if (unreadable) this.workspace.log.warn(`${unreadable.file} cannot be read`);
    this.unreadable.set(id, unreadable !== null || threshold.temporary === true);
    const { warning } = observation.usage;
    if (warning === undefined) this.warnings.delete(id);
    else this.warnings.set(id, `${oneLine(observation.name)}: ${warning}`);
    // An agent that may alarm is always reported, since its log may have a new line to quote.
    if (
      tracked.observation &&
      !isSuspect(observation) &&
      isDeepStrictEqual(tracked.observation, observation)
    )
      return null;
    tracked.observation = observation;
    return observation;
  }

  /**
   * Loads children's roles in the background. The tree needs them all, but no verdict waits for
   * that.
   */
  private loadRoles(ids: readonly string[]): void {
    const { wake } = this;
    const { roles } = this.workspace;
    if (!wake) return;
    const children = ids.filter((id) => parentIdOf(id) !== null);
    void roles.load(children).then(() => {
      const unshown = children.filter(
        (id) =>
          roles.of(id)?.housekeeping && this.tracked.get(id)?.observation?.housekeeping === false,
      );
      for (const id of unshown) this.stale.add(id);
      if (unshown.length > 0) wake();
    });
  }

  private forget(id: string): void {
    this.tracked.delete(id);
    this.workspace.records.delete(id);
    this.workspace.roles.forget(id);
    this.warnings.delete(id);
    this.unreadable.set(id, false);
    this.lockTargets.delete(id);
    this.workflows.forget(id);
  }
}

function parentsOf(ids: Iterable<string>): Set<string> {
  return new Set([...ids].flatMap((id) => parentIdOf(id) ?? []));
}
