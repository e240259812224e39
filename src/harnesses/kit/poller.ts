import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { DONE, STOP, type ActionRequest, type ActionResult } from '../../core/model/actions';
import { descendantsOf } from '../../core/model/family';
import {
  Refusal,
  type Launch,
  type QueuedMessage,
  type Route,
  type PollResult,
  type Poller,
  type History,
  type Sender,
  type ActionRunner,
} from '../../core/model/harness';
import type { Inspection, LogView, TranscriptPage, UsagePoint } from '../../core/model/inspection';
import type { Observation, Quote } from '../../core/model/vocabulary';
import { GONE } from '../../core/wording/sentences';
import { countOf } from '../../core/wording/text';
import type { PollRequest } from '../../system/locks/probe';
import type { Machine } from '../../system/machine';
import { loadZstd } from '../../system/zstd';
import { Catalogue } from './catalogue';
import { wordsOf } from '../dsh/faults';
import { Liveness } from '../dsh/liveness';
import { logPage } from '../dsh/log-page';
import { isAtRest, observe, parentIdOf } from '../dsh/observe';
import { OwnHost } from '../dsh/own-host';
import type { LogFile, Layout } from '../dsh/layout';
import { SHOW_REQUEST, showRequest, showRequestHistory } from '../dsh/request-actions';
import { DshSender, NO_HOME } from '../dsh/sender';
import type { Session } from './session';
import { cancelTurns } from '../dsh/stop';
import { inspect, readPage } from '../dsh/transcript';
import { usageHistoryOf } from '../dsh/usage-history';

/** One dsh home, or one folder of sessions that has no home around it. */
export class Home implements Poller, History, Sender, ActionRunner {
  readonly label: string;
  /** dsh writes its log about 200 ms behind what it does. */
  readonly lagMs = 500;
  private readonly catalogue: Catalogue;
  private readonly liveness: Liveness;
  private readonly ownHost: OwnHost;
  private readonly dshSender: DshSender;
  private readonly byId = new Map<string, Session>();
  private readonly reported = new Map<string, Observation>();

  constructor(
    private readonly layout: Layout,
    machine: Machine,
    staysOpen: boolean,
  ) {
    this.label = basename(layout.location);
    this.catalogue = new Catalogue(layout, staysOpen);
    this.liveness = new Liveness(layout, machine, this.byId);
    this.ownHost = new OwnHost(layout, machine);
    this.dshSender = new DshSender(layout, machine, this.liveness, this.ownHost);
  }

  async poll(question: PollRequest): Promise<PollResult> {
    await loadZstd();
    const { catalogue, liveness } = this;
    const sessionsOf = (ids: Iterable<string>): Session[] =>
      [...ids].flatMap((id) => this.byId.get(id) ?? []);
    const driven = [...this.reported.values()]
      .filter(({ driver }) => driver.kind === 'alive')
      .map(({ id }) => id);
    const { read, gone } = await catalogue.read(sessionsOf([...driven, ...question.confirm]));
    const { removed, grown } = this.index(read, gone);

    const moved = await liveness.askLocks(question);
    const unaccounted = (session: Session): boolean =>
      !liveness.hasLock(session.id) && !isAtRest(session);
    const urgent =
      this.ownHost.hasChanged() ||
      sessionsOf(question.confirm).some((session) => !liveness.hasLock(session.id)) ||
      read.some(
        (session) =>
          unaccounted(session) && liveness.isListedRunning(session.id) !== session.fold.turnOpen,
      );
    const hostsChanged = await liveness.askHosts(urgent);
    // A driver may have finished since its log was read, and old events beside no driver would alarm.
    const lapsed = hostsChanged || moved.length > 0 ? [...driven, ...moved] : [];
    const settled = sessionsOf([...lapsed, ...question.confirm]).filter((session) =>
      catalogue.isCurrent(session),
    );
    for (const session of settled) await catalogue.catchUp(session);

    const everything = catalogue.readArchive() || hostsChanged || grown || removed.length > 0;
    const touched = everything ? [...this.byId.values()] : this.withChildren([...read, ...settled]);
    const changed = touched.flatMap((session) => this.report(session) ?? []);
    return {
      changed,
      removed,
      note: null,
      gap: catalogue.closed.join(' ') || null,
      partial: catalogue.isBehind,
      host: this.ownHost.status(liveness.dshProcesses),
    };
  }

  explain(id: string): Quote | null {
    return wordsOf(this.session(id));
  }

  log(id: string): Promise<LogView> {
    return Promise.resolve(logPage(this.session(id)));
  }

  route(id: string, launch: Launch): Promise<Route> {
    const session = this.session(id);
    const parent = this.byId.get(parentIdOf(session) ?? '');
    return this.dshSender.route(session, parent, launch);
  }

  queuedMessages(id: string): QueuedMessage[] {
    return this.session(id).fold.queued.map(({ rawText, at }) => ({ text: rawText, at }));
  }

  async run({ action, agent, choice }: ActionRequest): Promise<ActionResult> {
    if (agent === null) await this.ownHost.stop();
    else if (action === STOP.id) await this.stop(agent);
    else {
      const show = action === SHOW_REQUEST.id ? showRequest : showRequestHistory;
      return show(this.fileOf(agent), this.reported.get(agent)?.name ?? agent, choice);
    }
    return DONE;
  }

  private stop(id: string): Promise<void> {
    const line = [id, ...descendantsOf(id, [...this.reported.values()])];
    return cancelTurns(
      line.map((member) => this.session(member)),
      this.liveness.dshProcesses.hosts,
    );
  }

  inspect(id: string): Promise<Inspection> {
    const session = this.session(id);
    const asked = `none in this format; ${countOf(this.liveness.dshProcesses.hosts.length, 'host')} answered`;
    return Promise.resolve(inspect(session, this.liveness.hasLock(id) ? session.lockPath : asked));
  }

  olderEntries(id: string, before: number): Promise<TranscriptPage> {
    return Promise.resolve(readPage(this.session(id), before));
  }

  usage(id: string): Promise<UsagePoint[]> {
    return usageHistoryOf(this.session(id));
  }

  health(): string {
    const { hosts, pids } = this.liveness.dshProcesses;
    return `polling its logs; ${hosts.length} of ${countOf(pids.length, 'dsh process', 'dsh processes')} answered`;
  }

  close(): void {
    this.liveness.close();
    this.dshSender.close();
  }

  /** A session's id is in its header, so it is known only once that has been read. */
  private index(
    read: readonly Session[],
    gone: readonly Session[],
  ): { removed: string[]; grown: boolean } {
    const removed = [...this.byId]
      .filter(
        ([id, session]) =>
          gone.includes(session) ||
          (this.catalogue.isCurrent(session) && (session.id !== id || !isSession(session))),
      )
      .map(([id]) => id);
    for (const id of removed) {
      this.byId.delete(id);
      this.reported.delete(id);
      this.liveness.forget(id);
    }
    const before = this.byId.size;
    // An id that has fallen vacant may have another folder waiting for it.
    const waiting =
      removed.length > 0
        ? [...this.catalogue.sessions.values()].filter(
            (session) => removed.includes(session.id) && this.catalogue.isCurrent(session),
          )
        : [];
    for (const session of [...read, ...waiting].filter(isSession)) {
      const rival = this.byId.get(session.id);
      if (rival && rival !== session && !session.outranks(rival)) continue;
      this.byId.set(session.id, session);
      this.liveness.track(session.id, session);
    }
    return { removed: removed.filter((id) => !this.byId.has(id)), grown: this.byId.size > before };
  }

  /** What a child owes depends on what its parent has been told. */
  private withChildren(sessions: readonly Session[]): Session[] {
    if (sessions.length === 0) return [];
    const ids = new Set<string | null>(sessions.map(({ id }) => id));
    const children = [...this.byId.values()].filter(
      (session) => !session.fold.endedCleanly && ids.has(parentIdOf(session)),
    );
    return [...new Set([...sessions, ...children])];
  }

  private report(session: Session): Observation | null {
    const { id } = session;
    if (this.byId.get(id) !== session || !this.catalogue.isCurrent(session)) return null;
    const parentId = parentIdOf(session);
    // It is reported again once its parent has been read, which may show that it owes nothing.
    if (!session.fold.endedCleanly && parentId !== null && this.catalogue.isReading(parentId))
      return null;
    const observation = observe(session, {
      driver: this.liveness.driverOf(id, session, isAtRest(session)),
      page: this.liveness.pageOf(id),
      parent: this.byId.get(parentId ?? ''),
      held: this.liveness.holderOf(id) !== null,
      hostMayHaveIt: !this.liveness.hasLock(id) && this.liveness.dshProcesses.hosts.length > 0,
      unreachable: this.layout.home === null ? NO_HOME : null,
      archived: this.isArchived(session),
      cancellable: this.liveness.isListedRunning(id),
      sessionOf: (other) => this.byId.get(other),
    });
    if (isDeepStrictEqual(observation, this.reported.get(id))) return null;
    this.reported.set(id, observation);
    return observation;
  }

  /** Archiving a session takes its subagents with it. */
  private isArchived(session: Session): boolean {
    const line = new Set([session]);
    for (const member of line) line.add(this.byId.get(parentIdOf(member) ?? '') ?? member);
    return [...line].some(({ id }) => this.catalogue.archived.has(id));
  }

  private session(id: string): Session {
    const session = this.byId.get(id);
    if (!session) throw new Refusal(GONE);
    return session;
  }

  private fileOf(id: string): LogFile {
    const { file, problem } = this.session(id);
    if (!file) throw new Refusal(problem?.text ?? GONE);
    return file;
  }
}

function isSession({ file, problem }: Session): boolean {
  return file !== null || problem !== null;
}
