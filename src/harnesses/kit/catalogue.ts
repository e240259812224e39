/** The sessions of one source, by id, kept up to date with their logs. */

import { dirname } from 'node:path';
import { Refusal } from '../../core/model/harness';
import { GONE } from '../../core/wording/sentences';
import type { Log } from '../../system/log';
import { RoundRobin, pacer } from '../../system/pace';
import { loadZstd } from '../../system/zstd';
import type { FoldCache } from './fold-cache';
import { FolderTree } from './folder-tree';
import type { Fold, Format } from './format';
import { MultiMap } from './maps';
import { Session } from './session';
import { SkippedSessions } from './skipped';

/** A session that was active this lately is checked on every poll, and the rest a few at a time. */
const RECENT_MS = 10 * 60_000;
const SESSIONS_IN_TURN = 40;
/** The longest that one poll reads, for a source that stays open. */
const POLL_MS = 200;
/** One log may take this share of what is left of a poll, so that a long one holds up no other. */
const SHARE = 0.9;

export interface CatalogueChanges {
  /** The ids whose log has been read, or that have lost it. */
  updated: Set<string>;
  /** Those of them that came, went or changed parents, which their descendants may show. */
  relinked: Set<string>;
}

export interface CatalogueOptions<F extends Fold> {
  /** The folder below which the sessions lie. */
  root: string;
  format: Format<F>;
  log: Log;
  /** Reads the newest logs first and a long one over several polls, as suits a view that stays open. */
  staysOpen: boolean;
  cache?: FoldCache;
  /** A log that was last written before this is left unread until its session is asked for. */
  since?: number;
}

export class Catalogue<F extends Fold> {
  readonly log: Log;
  private readonly tree: FolderTree;
  private readonly byPath = new Map<string, Session<F>>();
  private readonly byId = new Map<string, Session<F>>();
  /** Several paths can hold one id, as after a copy. `byId` has the one that ranks highest. */
  private readonly candidates = new MultiMap<string, Session<F>>();
  private readonly filedUnder = new Map<Session<F>, string>();
  private readonly parents = new Map<string, string>();
  private readonly children = new MultiMap<string, string>();
  private readonly unread = new Set<Session<F>>();
  private unreadIds = new Set<string>();
  private readonly skipped: SkippedSessions<F>;
  /** When each recently active session was last active. */
  private readonly recent = new Map<Session<F>, number>();
  private readonly inTurn = new RoundRobin(this.byPath, SESSIONS_IN_TURN);
  /** The last answer of `descendsFrom`, kept until a session is relinked. */
  private markedFamily: { marked: unknown; ids: Set<string> } | null = null;
  private changes: CatalogueChanges = { updated: new Set(), relinked: new Set() };

  constructor(private readonly options: CatalogueOptions<F>) {
    const { root, format, log } = options;
    this.log = log;
    this.skipped = new SkippedSessions(options.since);
    const listener = {
      added: (path: string) => this.add(path),
      removed: (path: string) => this.remove(path),
    };
    this.tree = new FolderTree(root, format, listener, log);
  }

  /** Some log has more to read than the last poll had time for. */
  get isBehind(): boolean {
    return this.unread.size > 0;
  }

  /** Sentences on the folders that cannot be listed. */
  get gap(): string | null {
    return [...this.tree.problems.values()].join(' ') || null;
  }

  /** Must come before any log is read. */
  async loadDecoder(): Promise<void> {
    if (!this.options.format.neverCompressed) await loadZstd();
  }

  get(id: string): Session<F> | undefined {
    return this.byId.get(id);
  }

  /** Throws a `Refusal` if there is no such session. */
  require(id: string): Session<F> {
    const session = this.byId.get(id);
    if (!session) throw new Refusal(GONE);
    return session;
  }

  ids(): Iterable<string> {
    return this.byId.keys();
  }

  sessions(): Iterable<Session<F>> {
    return this.byId.values();
  }

  /** The sessions from before `since` that are still unread. */
  skippedSessions(): Session<F>[] {
    return this.skipped.all();
  }

  /** Has the next poll read a session, if it was skipped. */
  want(id: string): void {
    for (const session of this.skipped.take(id)) {
      this.unread.add(session);
      this.unreadIds.add(id);
    }
  }

  /** Wants the live sessions and the subagents that they hold, any of which may be in one long call. */
  wantLive(ids: () => Iterable<string>): void {
    if (this.skipped.size === 0) return;
    const liveIds = new Set(ids());
    const live = [...this.byPath.values()].filter(({ id }) => liveIds.has(id));
    for (const id of this.skipped.idsAtWork(live)) this.want(id);
  }

  /** The path of every session, including those that another outranks. */
  paths(): Iterable<string> {
    return this.byPath.keys();
  }

  /** Lists every session, and reads none. Throws if the root cannot be listed. */
  listAll(): Iterable<Session<F>> {
    this.tree.refreshAll();
    return this.byPath.values();
  }

  /** Returns the id of a session's parent, if that session exists. */
  parentOf(id: string): string | null {
    const parent = this.parents.get(id);
    return parent !== undefined && this.byId.has(parent) ? parent : null;
  }

  /** Whether a session or one of its ancestors is a key of `marked`, which must never be changed in place. */
  descendsFrom(id: string, marked: ReadonlyMap<string, unknown>): boolean {
    if (this.markedFamily?.marked !== marked) {
      const present = [...marked.keys()].filter((key) => this.byId.has(key));
      this.markedFamily = { marked, ids: this.withDescendants(present) };
    }
    return this.markedFamily.ids.has(id);
  }

  /** Returns these ids and those of all their descendants, parents first. */
  withDescendants(ids: Iterable<string>): Set<string> {
    const family = new Set(ids);
    for (const id of family) for (const child of this.children.get(id)) family.add(child);
    return family;
  }

  /** Whether a log with this id has more to read, so that the session must not be judged yet. */
  isReading(id: string): boolean {
    const session = this.byId.get(id);
    if (this.unreadIds.has(id)) return true;
    return session !== undefined && (session.isPartlyRead || this.unread.has(session));
  }

  /**
   * Finds new sessions, and reads the changes to the recent ones, to those in `ids` and to a few
   * others. Throws if the root cannot be listed.
   */
  async refresh(ids: readonly string[]): Promise<void> {
    const now = Date.now();
    for (const [session, activeAt] of this.recent)
      if (now - activeAt > RECENT_MS) this.recent.delete(session);
    const active = [...this.recent.keys(), ...this.candidatesFor(ids)];
    const others = this.inTurn.next().flatMap((path) => this.byPath.get(path) ?? []);
    const changed = this.queueChanged([...active, ...others]);
    const folders = [
      ...changed.map(({ path }) => dirname(path)),
      ...active.flatMap(({ path, format }) => format.subagentFolders?.(path) ?? []),
    ];
    const expectsSession = ids.some((id) => !this.byId.has(id));
    this.tree.refresh(folders, expectsSession);
    await this.read([...this.unread].sort((a, b) => b.modifiedAt - a.modifiedAt));
    // Saving after a look at one period would drop the entries of every older log.
    if (!this.isBehind && this.options.since === undefined) this.options.cache?.save();
  }

  /** Reads what these sessions have written since `refresh`, and searches every folder for any that is unknown. */
  async catchUp(ids: readonly string[]): Promise<void> {
    const known = this.candidatesFor(ids);
    const changed = this.queueChanged(known);
    if (changed.length > 0) this.tree.refresh(changed.map(({ path }) => dirname(path)));
    if (ids.some((id) => !this.byId.has(id) && !this.unreadIds.has(id))) this.tree.refreshAll();
    const wanted = new Set(ids);
    await this.read([...this.unread].filter(({ id }) => wanted.has(id)));
  }

  /** Returns the changes since the last call. */
  takeChanges(): CatalogueChanges {
    const { changes } = this;
    this.changes = { updated: new Set(), relinked: new Set() };
    return changes;
  }

  private candidatesFor(ids: Iterable<string>): Session<F>[] {
    return [...ids].flatMap((id) => [...this.candidates.get(id)]);
  }

  private queueChanged(sessions: readonly Session<F>[]): Session<F>[] {
    const changed = [...new Set(sessions)].filter(
      (session) => session.hasChanged() && !this.skipped.stillSkips(session),
    );
    for (const session of changed) this.unread.add(session);
    return changed;
  }

  private async read(sessions: readonly Session<F>[]): Promise<void> {
    const { staysOpen } = this.options;
    const deadline = performance.now() + POLL_MS;
    const pace = pacer();
    for (const session of sessions) {
      if (staysOpen) {
        const left = deadline - performance.now();
        if (left < 0) break;
        if (!session.read(left * SHARE)) continue;
      } else {
        await session.readToEnd();
        await pace();
      }
      this.unread.delete(session);
      this.noteActivity(session);
      this.file(session, session.file || session.problem ? session.id : undefined);
    }
    this.unreadIds = new Set([...this.unread].map(({ id }) => id));
  }

  private noteActivity(session: Session<F>): void {
    const { modifiedAt, fold } = session;
    // A copy or a restore gives old logs new dates, so at first sight the newest row counts too.
    const isFirstRead = !this.filedUnder.has(session);
    const activeAt = isFirstRead ? Math.min(modifiedAt, fold.changedAt || Infinity) : modifiedAt;
    if (Date.now() - activeAt < RECENT_MS) this.recent.set(session, activeAt);
  }

  private add(path: string): void {
    const session = new Session(path, this.options.format, this.log, this.options.cache);
    session.hasChanged();
    this.byPath.set(path, session);
    if (!this.skipped.addIfOld(session)) this.unread.add(session);
  }

  private remove(path: string): void {
    const session = this.byPath.get(path);
    if (!session) return;
    this.byPath.delete(path);
    this.unread.delete(session);
    this.skipped.delete(session);
    this.recent.delete(session);
    this.file(session, undefined);
  }

  /** Files a session under an id, or under none. */
  private file(session: Session<F>, id: string | undefined): void {
    const earlier = this.filedUnder.get(session);
    if (earlier !== undefined && earlier !== id) {
      this.filedUnder.delete(session);
      this.candidates.delete(earlier, session);
      this.choose(earlier);
    }
    if (id === undefined) return;
    this.filedUnder.set(session, id);
    this.candidates.add(id, session);
    this.skipped.delete(session);
    // An older log of the same session may outrank this one, and a verdict can rest on the parent's.
    this.want(id);
    this.want(session.fold.parentId ?? '');
    this.choose(id);
  }

  /** Gives an id to the highest ranking of the sessions that claim it. */
  private choose(id: string): void {
    const before = this.byId.get(id);
    let best: Session<F> | undefined;
    for (const session of this.candidates.get(id))
      if (!best || outranks(session, best)) best = session;
    if (best) this.byId.set(id, best);
    else this.byId.delete(id);
    this.changes.updated.add(id);

    const [oldParent, parent] = [this.parents.get(id), best?.fold.parentId ?? undefined];
    if (best === before && parent === oldParent) return;
    this.changes.relinked.add(id);
    this.markedFamily = null;
    if (oldParent !== undefined) this.children.delete(oldParent, id);
    this.parents.delete(id);
    if (parent === undefined) return;
    this.parents.set(id, parent);
    this.children.add(parent, id);
  }
}

/** Without a ranking from the format, the newest row wins, since a copy of an older state has the newer date. */
export function outranks<F extends Fold>(session: Session<F>, other: Session<F>): boolean {
  const rankOf = (one: Session<F>): number[] =>
    one.format.rank?.(one) ?? [one.fold.changedAt, one.modifiedAt];
  const theirs = rankOf(other);
  const differences = rankOf(session).map((rank, at) => rank - (theirs[at] ?? 0));
  return (differences.find(Boolean) ?? 0) > 0;
}
