import { join } from 'node:path';
import { ifReadable, isDirectory, listNames, readText, stampPaths } from '../../system/files';
import { asArray, asObject, parseObject } from '../../system/json';
import { Sweep } from '../../system/sweep';
import { pathsIn } from './places';
import { Session } from './session';

/** A session that changed this lately is checked on every look, and the rest by the sweep. */
const RECENT_MS = 10 * 60_000;
const SESSIONS_PER_LOOK = 40;
/** While the view is open, a look reads for this long at most, and one log for a part of it. */
const LOOK_MS = 200;
const SLICE_MS = 40;

export interface Reading {
  read: Session[];
  gone: Session[];
  /** Some log has more to read than this look had time for. */
  more: boolean;
}

/** The sessions of one home, kept up to date with their logs. */
export class Catalogue {
  /** By folder. */
  readonly sessions = new Map<string, Session>();
  archived = new Set<unknown>();
  private readonly projects = new Map<string, { stamp: string; folders: string[] }>();
  private readonly unread = new Set<Session>();
  private readonly sweep = new Sweep(this.sessions, SESSIONS_PER_LOOK);
  private archiveStamp = '';

  constructor(private readonly home: string) {}

  /** Returns whether the set of archived sessions may have changed. */
  readArchive(): boolean {
    const path = join(this.home, 'storages', 'workspace.json');
    const stamp = stampPaths([path]);
    if (stamp === this.archiveStamp) return false;
    this.archiveStamp = stamp;
    const { global } = parseObject(ifReadable(() => readText(path))?.text ?? '');
    this.archived = new Set(asArray(asObject(global).archivedSessionIds));
    return true;
  }

  /** With `sliced`, the newest come first and a long log takes several looks. */
  read(insist: Iterable<Session>, sliced: boolean): Reading {
    const gone = this.list();
    const now = Date.now();
    const lively = [...this.sessions.values()].filter(
      ({ modifiedAt }) => now - modifiedAt < RECENT_MS,
    );
    const swept = this.sweep.next().flatMap((folder) => this.sessions.get(folder) ?? []);
    for (const session of new Set([...lively, ...swept, ...insist])) {
      if (this.sessions.has(session.folder) && session.poll()) this.unread.add(session);
    }
    const lookEnds = sliced ? performance.now() + LOOK_MS : Infinity;
    const read: Session[] = [];
    const queue = [...this.unread].sort((a, b) => b.modifiedAt - a.modifiedAt);
    for (const session of queue) {
      if (performance.now() > lookEnds) break;
      const alone = session === queue.at(-1) || !sliced;
      if (!session.read(alone ? lookEnds : performance.now() + SLICE_MS)) continue;
      this.unread.delete(session);
      read.push(session);
    }
    return { read, gone, more: this.unread.size > 0 };
  }

  /** A fold that is part-way through its log says nothing true yet. */
  isCurrent(session: Session): boolean {
    return !this.unread.has(session);
  }

  /** Returns the sessions that are gone. */
  private list(): Session[] {
    const root = join(this.home, 'sessions');
    const present = new Set((listNames(root) ?? []).map((name) => join(root, name)));
    const gone: Session[] = [];
    for (const project of new Set([...present, ...this.projects.keys()])) {
      const stamp = stampPaths([project]);
      const earlier = this.projects.get(project);
      if (stamp === earlier?.stamp) continue;
      const folders = new Set(
        pathsIn(project).filter((folder) => this.sessions.has(folder) || isDirectory(folder)),
      );
      for (const session of earlier?.folders.flatMap((folder) =>
        folders.has(folder) ? [] : (this.sessions.get(folder) ?? []),
      ) ?? []) {
        this.sessions.delete(session.folder);
        this.unread.delete(session);
        gone.push(session);
      }
      for (const folder of folders) if (!this.sessions.has(folder)) this.add(new Session(folder));
      if (present.has(project)) this.projects.set(project, { stamp, folders: [...folders] });
      else this.projects.delete(project);
    }
    return gone;
  }

  private add(session: Session): void {
    session.locate();
    session.poll();
    this.sessions.set(session.folder, session);
    this.unread.add(session);
  }
}
