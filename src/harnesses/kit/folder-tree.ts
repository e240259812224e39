/** Finds the sessions below a folder, and lists a folder again only once it has changed. */

import { dirname, join } from 'node:path';
import { changeToken, listNames, statOf } from '../../system/files';
import type { Log } from '../../system/log';
import { RoundRobin } from '../../system/pace';
import type { Fold, Format } from './format';
import { unreadable } from './quote';

/** Sessions usually appear in the root's own folders, or in this many of the newest deeper ones. */
const NEWEST_FOLDERS = 40;
/** A poll checks this many of those, unless a session is expected, and a few of all folders in turn. */
const USUAL_PER_POLL = 50;
const FOLDERS_IN_TURN = 20;

interface Folder {
  depth: number;
  token: string;
  modifiedAt: number;
  entries: Map<string, 'session' | 'folder' | null>;
}

export interface TreeListener {
  added(path: string): void;
  removed(path: string): void;
}

export class FolderTree {
  /** A sentence for each folder that cannot be listed, by its path. */
  readonly problems = new Map<string, string>();
  private readonly folders = new Map<string, Folder>();
  private readonly inTurn = new RoundRobin(this.folders, FOLDERS_IN_TURN);
  /** The folders in which sessions usually appear. It is null once a change has put it out of date. */
  private usual: string[] | null = null;
  private polls = 0;
  private lostSession = false;

  constructor(
    private readonly root: string,
    private readonly format: Pick<Format<Fold>, 'classify' | 'logsIn'>,
    private readonly listener: TreeListener,
    private readonly log: Log,
  ) {
    this.folders.set(root, { depth: 0, token: '', modifiedAt: 0, entries: new Map() });
  }

  /** Checks the root, `also` and some others. Throws if the root cannot be listed. */
  refresh(also: readonly string[], expectsSession = false): void {
    const all = (this.usual ??= this.chooseUsual());
    const turns = expectsSession ? 1 : Math.ceil(all.length / USUAL_PER_POLL);
    const turn = this.polls++ % turns;
    const usual = all.filter((_, index) => index % turns === turn);
    const named = also.map((path) => this.nearestKnown(path));
    const paths = [this.root, ...usual, ...this.inTurn.next(), ...this.problems.keys(), ...named];
    for (const path of new Set(paths)) this.check(path);
    // The session may have moved to any other folder.
    if (this.lostSession) this.refreshAll();
  }

  refreshAll(): void {
    for (const path of [...this.folders.keys()]) this.check(path);
    this.lostSession = false;
  }

  /** Returns the folder itself if it is known, or else the one in which it would appear. */
  private nearestKnown(path: string): string {
    const parent = dirname(path);
    return this.folders.has(path) || parent === path ? path : this.nearestKnown(parent);
  }

  private chooseUsual(): string[] {
    const folders = [...this.folders];
    const newest = folders
      .filter(([, { depth }]) => depth > 1)
      .sort(([, a], [, b]) => b.modifiedAt - a.modifiedAt)
      .slice(0, NEWEST_FOLDERS);
    return [...folders.filter(([, { depth }]) => depth <= 1), ...newest].map(([path]) => path);
  }

  private check(path: string): void {
    const folder = this.folders.get(path);
    if (!folder) return;
    const stats = statOf(path);
    const token = changeToken(stats);
    if (stats && token === folder.token) return;
    const names = this.list(path);
    if (!names) return;
    folder.token = token;
    folder.modifiedAt = stats?.mtimeMs ?? 0;
    this.usual = null;
    for (const name of names) if (!folder.entries.has(name)) this.add(path, folder, name);
    if (folder.entries.size === names.length) return;
    const present = new Set(names);
    for (const name of folder.entries.keys())
      if (!present.has(name)) this.remove(path, folder, name);
  }

  /** Returns null for a folder that cannot be listed, whose sessions are then kept as they were. */
  private list(path: string): string[] | null {
    if (path === this.root) {
      const names = listNames(path);
      if (!names) throw new Error(`its folder of sessions, ${path}, is gone`);
      return names;
    }
    try {
      const names = listNames(path) ?? [];
      this.problems.delete(path);
      return names;
    } catch (error) {
      const { text } = unreadable(path, error);
      if (!this.problems.has(path)) this.log.warn(`Passed over ${path}: ${text}.`);
      this.problems.set(path, `Sessions may be missing: ${text}.`);
      return null;
    }
  }

  private add(parentPath: string, parent: Folder, name: string): void {
    const path = join(parentPath, name);
    const depth = parent.depth + 1;
    let kind = this.format.classify({ name, depth });
    // Whatever cannot be examined is kept, so that reading it will say what is wrong.
    if (kind === 'session' && this.format.logsIn && statOf(path)?.isDirectory() === false)
      kind = null;
    parent.entries.set(name, kind);
    if (kind === 'session') this.listener.added(path);
    if (kind !== 'folder') return;
    this.folders.set(path, { depth, token: '', modifiedAt: 0, entries: new Map() });
    this.check(path);
  }

  private remove(parentPath: string, parent: Folder, name: string): void {
    const path = join(parentPath, name);
    if (parent.entries.get(name) === 'session') {
      this.listener.removed(path);
      this.lostSession = true;
    }
    parent.entries.delete(name);
    const folder = this.folders.get(path);
    if (!folder) return;
    for (const inner of folder.entries.keys()) this.remove(path, folder, inner);
    this.folders.delete(path);
    this.problems.delete(path);
  }
}
