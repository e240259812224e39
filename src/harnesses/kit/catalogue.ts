import { join } from 'node:path';
import { changeTokenOfPaths, ifReadable, listNames, statOf } from '../../system/files';
import { asArray, asObject, parseObject } from '../../system/json';
import { RoundRobin, pacer } from '../../system/pace';
import { readText } from '../../system/read';
import { unreadable } from './quote';
import type { Layout } from '../dsh/layout';
import { SLICE_MS, Session } from './session';

/** A session that changed this lately is checked on every look, and the rest by the sweep. */
const RECENT_MS = 10 * 60_000;
const SESSIONS_PER_LOOK = 40;
/** While the view is open, a look reads for this long at most. */
const LOOK_MS = 200;
/** One log may take this much of what is left of a look, so that a long one holds up no other. */
const SHARE = 0.9;

export interface Reading {
  read: Session[];
  gone: Session[];
}

/** The sessions of one home, kept up to date with their logs. */
export class Catalogue {
  /** By folder. */
  readonly sessions = new Map<string, Session>();
  archived = new Set<unknown>();
  /** A sentence for each project folder whose sessions cannot be listed. */
  closed: string[] = [];
  private readonly projects = new Map<string, { stamp: string; folders: Set<string> }>();
  private readonly unread = new Set<Session>();
  private unreadIds = new Set<string>();
  private readonly sweep = new RoundRobin(this.sessions, SESSIONS_PER_LOOK);
  private archiveStamp = '';

  /** With `sliced`, the newest come first and a long log takes several looks. */
  constructor(
    private readonly layout: Layout,
    private readonly sliced: boolean,
  ) {}

  /** Some log has more to read than the last look had time for. */
  get isBehind(): boolean {
    return this.unread.size > 0;
  }

  /** Returns whether the set of archived sessions may have changed. */
  readArchive(): boolean {
    const path = join(this.layout.location, 'storages', 'workspace.json');
    const stamp = changeTokenOfPaths([path]);
    if (stamp === this.archiveStamp) return false;
    this.archiveStamp = stamp;
    const { global } = parseObject(ifReadable(() => readText(path))?.text ?? '');
    this.archived = new Set(asArray(asObject(global).archivedSessionIds));
    return true;
  }

  /** Throws if the folder of its projects cannot be listed. */
  async read(insist: Iterable<Session>): Promise<Reading> {
    const gone = this.list();
    const now = Date.now();
    const lively = [...this.sessions.values()].filter(
      ({ modifiedAt }) => now - modifiedAt < RECENT_MS,
    );
    const swept = this.sweep.next().flatMap((folder) => this.sessions.get(folder) ?? []);
    for (const session of new Set([...lively, ...swept, ...insist])) {
      if (this.sessions.has(session.folder) && session.poll()) this.unread.add(session);
    }
    const lookEnds = this.sliced ? performance.now() + LOOK_MS : Infinity;
    const pace = pacer();
    const read: Session[] = [];
    const queue = [...this.unread].sort((a, b) => b.modifiedAt - a.modifiedAt);
    for (const session of queue) {
      const left = lookEnds - performance.now();
      if (left < 0) break;
      if (!(await this.readFor(session, left * SHARE))) continue;
      this.unread.delete(session);
      read.push(session);
      if (!this.sliced) await pace();
    }
    this.unreadIds = new Set([...this.unread].map(({ id }) => id));
    return { read, gone };
  }

  /** Reads what has been added to a log since this look began. */
  async catchUp(session: Session): Promise<void> {
    if (!(await this.readFor(session, SLICE_MS))) this.unread.add(session);
  }

  /** A fold that is part-way through its log says nothing true yet. */
  isCurrent(session: Session): boolean {
    return !this.unread.has(session) && !session.behind;
  }

  /** Whether the log of the session with this id has more to read. */
  isReading(id: string): boolean {
    return this.unreadIds.has(id);
  }

  /** Returns whether it got to the end. Unless `sliced` it always does, giving others their turns. */
  private async readFor(session: Session, milliseconds: number): Promise<boolean> {
    if (this.sliced) return session.read(performance.now() + milliseconds);
    await session.readToEnd();
    return true;
  }

  /** Returns the sessions that are gone. */
  private list(): Session[] {
    const root = this.layout.sessions;
    const names = listNames(root);
    if (!names) throw new Error(`its folder of sessions, ${root}, is gone`);
    const present = new Set(names.map((name) => join(root, name)));
    const gone: Session[] = [];
    this.closed = [];
    for (const project of new Set([...present, ...this.projects.keys()])) {
      const stamp = changeTokenOfPaths([project]);
      const earlier = this.projects.get(project);
      if (stamp === earlier?.stamp) continue;
      const folders = this.foldersIn(project);
      if (!folders) continue;
      for (const folder of earlier?.folders ?? []) {
        const session = this.sessions.get(folder);
        if (!session || folders.has(folder)) continue;
        this.sessions.delete(folder);
        this.unread.delete(session);
        gone.push(session);
      }
      for (const folder of folders) if (!this.sessions.has(folder)) this.add(new Session(folder));
      if (present.has(project)) this.projects.set(project, { stamp, folders });
      else this.projects.delete(project);
    }
    return gone;
  }

  /** Whatever cannot be examined may be a session, and reading it will say what is wrong. */
  private foldersIn(project: string): Set<string> | null {
    try {
      const paths = (listNames(project) ?? []).map((name) => join(project, name));
      return new Set(
        paths.filter((path) => this.sessions.has(path) || (statOf(path)?.isDirectory() ?? true)),
      );
    } catch (error) {
      this.closed.push(`Sessions may be missing: ${unreadable(project, error).text}.`);
      return null;
    }
  }

  private add(session: Session): void {
    session.locate();
    session.poll();
    this.sessions.set(session.folder, session);
    this.unread.add(session);
  }
}
