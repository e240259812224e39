import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { DONE, type ActionRequest, type ActionResult } from '../../core/model/actions';
import {
  Refusal,
  type Launch,
  type QueuedMessage,
  type Route,
  type ReplyTarget,
  type PollResult,
  type Poller,
  type History,
  type Sender,
  type ActionRunner,
} from '../../core/model/harness';
import type { Inspection, LogView, TranscriptPage, UsagePoint } from '../../core/model/inspection';
import { isSuspect } from '../../core/model/verdict';
import type { Observation, Quote } from '../../core/model/vocabulary';
import { GONE } from '../../core/wording/sentences';
import { pollingNote } from '../../core/wording/sources';
import { countOf, oneLine } from '../../core/wording/text';
import { inParallel } from '../../system/concurrency';
import { isDirectory, statOf } from '../../system/files';
import { Git } from '../../system/git';
import type { GitObjects } from '../../system/git-objects';
import {
  FREE,
  changedLocks,
  type LockStates,
  type PollRequest,
  type LockTargets,
} from '../../system/locks/probe';
import type { Machine } from '../../system/machine';
import { RoundRobin, pacer } from '../../system/pace';
import { AgentPaths, parentIdOf, resumeLogsOf } from './agent-paths';
import { openBranch } from './branch-files';
import { UnreadableAgents } from './damaged';
import { yogPathOf } from './discovery';
import { whyFilesWillDrop, type MarkedRecord } from './dropped-files';
import { findEngine, stopAgents } from './engine';
import { logOf, evidenceOf } from './evidence';
import { Freshness, CHECKS } from './freshness';
import { readQueuedMessages } from './inbox';
import { observe, type ExternalState } from './observe';
import { firstUnreadable, readRecord, type AgentRecord } from './record';
import { Refs } from './refs';
import { droppedFilesWarning } from './remedies';
import { findRecipients } from './reply-target';
import { Reports, childrenAffected } from './reports';
import { Roles } from './roles';
import { findRoute } from './route';
import { inspect, readPage, type Transcript } from './transcript';
import { UsageHistories } from './usage-history';
import { NO_THRESHOLD, Workflows, type Threshold } from './workflows';
import { readConfinement } from './yog';

/** How many agents wait on git at once. It answers one at a time, so only one entry is in memory. */
const BRANCH_READERS = 100;
/** The safety net, for what moves no ref: mail that no driver came for, and files changed by hand. */
const INBOXES_PER_LOOK = 30;
const RECORDS_PER_LOOK = 3;

interface Known {
  record: AgentRecord;
  threshold: Threshold;
  freshness: Freshness;
  /** As last reported. Null until it has been. */
  observation: Observation | null;
}

/** One litany workspace. It re-reads only the agents whose refs, lock or files have changed. */
export class Workspace implements Poller, History, Sender, ActionRunner {
  readonly label: string;
  private readonly git: Git;
  private readonly refs: Refs;
  private readonly workflows: Workflows;
  private readonly roles: Roles;
  private readonly reports: Reports;
  private readonly resumeLogs: string;
  private readonly lockTargets: LockTargets;
  private readonly known = new Map<string, Known>();
  private readonly stale = new Set<string>();
  private readonly damaged = new UnreadableAgents();
  private readonly histories = new UsageHistories();
  private readonly nameOf = (id: string): string | undefined => this.known.get(id)?.record.name;
  private yogPath: string | null | undefined;
  private readonly yogName = (): string | null => {
    if (this.yogPath === undefined)
      this.yogPath = yogPathOf(this.location, this.machine.env) ?? null;
    return this.yogPath && basename(this.yogPath);
  };
  private readonly inboxSweep = new RoundRobin(this.known, INBOXES_PER_LOOK);
  private readonly fullSweep = new RoundRobin(this.known, RECORDS_PER_LOOK);
  /** Trouble ahead, by agent. It raises no alarm, so the source's row has to tell of it. */
  private readonly warnings = new Map<string, string>();
  private locks: LockStates = { known: new Map(), otherwise: FREE };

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
    this.roles = new Roles(this.git);
    this.reports = new Reports(this.refs, this.roles, (id) => this.known.get(id)?.record);
    this.resumeLogs = resumeLogsOf(location, machine.env);
    this.lockTargets = machine.locks.track(location);
  }

  async poll(question: PollRequest): Promise<PollResult> {
    await this.refs.refresh();
    this.touchRelatives();
    for (const id of this.stale) this.trackLock(id);
    // Locks before files: a driver that finishes in between must not leave old files beside a free lock.
    const locks = await this.machine.locks.check(this.lockTargets, question);
    for (const id of changedLocks(this.locks, locks, this.known.keys())) this.stale.add(id);
    this.locks = locks;
    const probedAt = this.machine.clock.elapsed();
    for (const id of this.damaged.due(question.confirm, probedAt)) this.stale.add(id);
    this.check(question.confirm, CHECKS.everything);
    this.check(parentsOf(question.confirm), CHECKS.everything);
    this.check(locks.known.keys(), CHECKS.modelCall);
    this.check(this.inboxSweep.next(), CHECKS.mail);
    this.check(this.fullSweep.next(), CHECKS.everything);
    // A child that has ended leaves its result with its parent, and that moves no ref of the parent's.
    this.check(parentsOf(this.stale), CHECKS.mail);

    const ids = new Set(this.stale);
    this.stale.clear();
    const present = [...ids].filter((id) => this.refs.branches.has(id));
    const removed = [...ids].filter((id) => !this.refs.branches.has(id));
    for (const id of removed) this.forget(id);
    const changed = await this.git
      .withObjects(async (objects) => {
        await this.reread(present, objects, (relative) => ids.add(relative));
        // Whether a parent's results are waiting for a verifier depends on its children.
        for (const id of parentsOf(ids)) if (this.known.get(id)?.record.inbox.length) ids.add(id);
        return this.observeAll(ids, objects);
      })
      .catch((error: unknown) => {
        for (const id of ids) this.stale.add(id);
        throw error;
      });
    this.learnRoles(present);
    return { changed, removed, probedAt, note: this.note() };
  }

  explain(id: string): Quote | null {
    return evidenceOf(this.recordOf(id));
  }

  log(id: string): Promise<LogView> {
    return Promise.resolve(logOf(this.recordOf(id)));
  }

  async route(id: string, launch: Launch): Promise<Route> {
    const destination = {
      paths: this.recordOf(id).paths,
      engineName: await this.refs.engine(),
      confinement: () => readConfinement(this.git),
      sender: async () => (await this.findSender(id))?.id ?? null,
    };
    return findRoute(destination, launch);
  }

  async replyTargetOf(id: string): Promise<ReplyTarget | null> {
    const sender = await this.findSender(id);
    // Only a result that goes to the parent carries files, and a compactor's carries a summary.
    if (!sender || sender.id !== parentIdOf(id)) return sender;
    await this.roles.load([id]);
    if (this.roles.of(id)?.name === 'compactor') return sender;
    const reason = await this.git
      .withObjects((objects) => {
        const handover = { child: this.markedRecordOf(id), parent: this.markedRecordOf(sender.id) };
        return whyFilesWillDrop(handover, this.git, objects);
      })
      // A history that cannot be read is no reason to hold a message back.
      .catch(() => null);
    return reason ? { ...sender, warning: droppedFilesWarning(id, reason) } : sender;
  }

  queuedMessages(id: string): QueuedMessage[] {
    return readQueuedMessages(this.recordOf(id).paths.inbox);
  }

  /** Stops an agent, which is the only action that reaches here. */
  async run({ agent: id }: ActionRequest, launch: () => Launch): Promise<ActionResult> {
    if (id === null) throw new Refusal(GONE);
    const descendants = [...this.locks.known.keys()]
      .filter((other) => other.startsWith(`${id}-`))
      .sort();
    await stopAgents(await findEngine(this.location, await this.refs.engine(), launch()), [
      id,
      ...descendants,
    ]);
    return DONE;
  }

  inspect(id: string): Promise<Inspection> {
    const record = this.recordOf(id);
    return this.git.withObjects(async (objects) =>
      inspect(record, await this.transcriptOf(record.paths, objects)),
    );
  }

  olderEntries(id: string, before: number): Promise<TranscriptPage> {
    const { paths } = this.recordOf(id);
    return this.git.withObjects(async (objects) =>
      readPage(await this.transcriptOf(paths, objects), before),
    );
  }

  usage(id: string): Promise<UsagePoint[]> {
    return this.histories.of(this.recordOf(id).paths);
  }

  health(): string {
    const { watch } = this.refs;
    return watch?.listening
      ? 'watching its refs'
      : `polling its refs (${watch?.problem ?? 'no folder of loose refs to watch'})`;
  }

  close(): void {
    this.refs.watch?.close();
    this.machine.locks.untrack(this.lockTargets);
  }

  private findSender(id: string): Promise<ReplyTarget | null> {
    const { paths } = this.recordOf(id);
    return this.git.withObjects(async (objects) => {
      const { waiting, last } = await findRecipients(paths, objects);
      const hasReported = (await this.reports.of([id], objects)).get(id) !== 'none';
      const sender = hasReported ? waiting : parentIdOf(id);
      if (sender === null || !this.refs.branches.has(sender)) return null;
      return { id: sender, needsMessage: sender !== last };
    });
  }

  private markedRecordOf(id: string): MarkedRecord {
    return { record: this.recordOf(id), marks: this.refs.branches.get(id)?.marks ?? {} };
  }

  private pathsOf(id: string): AgentPaths {
    return new AgentPaths(this.location, id, this.resumeLogs);
  }

  private async transcriptOf(paths: AgentPaths, objects: GitObjects): Promise<Transcript> {
    const { git, nameOf } = this;
    return { id: paths.id, files: await openBranch(paths, objects), git, nameOf };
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
      [pollingNote(this.refs.watch?.problem ?? null), first, others].filter(Boolean).join(' ') ||
      null
    );
  }

  private check(ids: Iterable<string>, witnesses: typeof CHECKS.everything): void {
    for (const id of ids) if (this.known.get(id)?.freshness.isStale(witnesses)) this.stale.add(id);
  }

  private trackLock(id: string): void {
    const { inbox } = this.pathsOf(id);
    this.lockTargets.set(id, inbox, statOf(inbox));
  }

  /** `touch` hears of each child whose parent's side has changed. */
  private async reread(
    ids: readonly string[],
    objects: GitObjects,
    touch: (id: string) => void,
  ): Promise<void> {
    if (ids.length === 0) return;
    const thresholds = await this.workflows.resolve(ids, objects);
    const read = async (paths: AgentPaths): Promise<void> => {
      const { id } = paths;
      const branch = this.refs.branches.get(id);
      if (!branch) return;
      const earlier = this.known.get(id);
      if (earlier) this.trackLock(id);
      const readAt = Date.now();
      const record = await readRecord(paths, branch, objects, {
        driven: this.locks.known.get(id)?.kind === 'held',
        knownStop: earlier?.record.marks.stop ?? null,
        withGoal: this.wake !== null,
      });
      this.known.set(id, {
        record,
        threshold: thresholds.get(id) ?? NO_THRESHOLD,
        freshness: new Freshness(record, readAt),
        observation: earlier?.observation ?? null,
      });
      childrenAffected(earlier?.record, record).forEach(touch);
    };
    // Worktrees are read one at a time, since an entry may be many megabytes.
    const pace = pacer();
    const bare: AgentPaths[] = [];
    for (const paths of ids.map((id) => this.pathsOf(id))) {
      if (isDirectory(`${paths.worktree}/messages`)) await read(paths);
      else bare.push(paths);
      await pace();
    }
    await inParallel(bare, BRANCH_READERS, read);
  }

  /** The observations that have changed. */
  private async observeAll(ids: ReadonlySet<string>, objects: GitObjects): Promise<Observation[]> {
    const undriven = [...ids].filter((id) => this.locks.known.get(id)?.kind !== 'held');
    const reports = await this.reports.of(undriven, objects);
    const verifying = await this.reports.awaitingVerifier(undriven, objects);
    await this.roles.load(
      undriven.filter((id) => reports.has(id) && this.known.get(id)?.record.marks.conflicted),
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

  /** Null if there is nothing new to report. */
  private observeOne(
    id: string,
    { report, awaitsVerifier }: Pick<ExternalState, 'report' | 'awaitsVerifier'>,
  ): Observation | null {
    const known = this.known.get(id);
    if (!known) return null;
    const { record, threshold } = known;
    const parent = parentIdOf(id);
    const observation = observe(record, {
      report,
      awaitsVerifier,
      lock: this.locks.known.get(id) ?? this.locks.otherwise,
      parent: parent !== null && this.refs.branches.has(parent) ? parent : null,
      threshold,
      role: this.roles.of(id),
      yogName: this.yogName,
      nameOf: this.nameOf,
    });
    this.damaged.set(id, firstUnreadable(record) !== null || threshold.temporary === true);
    const { warning } = observation.usage;
    if (warning === undefined) this.warnings.delete(id);
    else this.warnings.set(id, `${oneLine(observation.name)}: ${warning}`);
    // A suspect is reported regardless, since its log may have gained words.
    if (
      known.observation &&
      !isSuspect(observation) &&
      isDeepStrictEqual(known.observation, observation)
    )
      return null;
    known.observation = observation;
    return observation;
  }

  /** Only the tree needs every child's role, so no verdict waits for this. */
  private learnRoles(ids: readonly string[]): void {
    const { wake, roles } = this;
    if (!wake) return;
    const children = ids.filter((id) => parentIdOf(id) !== null);
    void roles.load(children).then(() => {
      const unshown = children.filter(
        (id) =>
          roles.of(id)?.housekeeping && this.known.get(id)?.observation?.housekeeping === false,
      );
      for (const id of unshown) this.stale.add(id);
      if (unshown.length > 0) wake();
    });
  }

  private forget(id: string): void {
    this.known.delete(id);
    this.roles.forget(id);
    this.warnings.delete(id);
    this.damaged.set(id, false);
    this.lockTargets.delete(id);
    this.workflows.forget(id);
  }
}

function parentsOf(ids: Iterable<string>): Set<string> {
  return new Set([...ids].flatMap((id) => parentIdOf(id) ?? []));
}
