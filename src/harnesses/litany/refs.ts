import { join } from 'node:path';
import type { Clock } from '../../system/clock';
import {
  changeTokenOfPaths,
  ifReadable,
  isDirectory,
  listEntries,
  listNames,
  requireReadable,
  statOf,
} from '../../system/files';
import type { Git } from '../../system/git';
import type { Log } from '../../system/log';
import { readHead } from '../../system/read';
import { DirectoryWatch } from '../../system/watch';
import { parentIdOf } from './agent-paths';
import { ENGINE_NAMES, type EngineName } from './discovery';
import {
  AGENT_REFS,
  CONFIG_REFS,
  ENGINE_REFS,
  MARK_KINDS,
  MARK_REFS,
  listRefs,
  type Listing,
  type Marks,
} from './ref-listing';

export interface Branch {
  /** As of the last listing; the branch may have moved on. Null if its ref is broken. */
  tip: string | null;
  marks: Marks;
}

/** A full listing backs up the watch. Its cost grows with the agents, so its delay does too. */
const RELIST_MS_PER_AGENT = 30;
const RELIST_MIN_MS = 5000;

/** An id that is certainly a valid ref name, and the content of a sound loose ref. */
const PLAIN_ID = /^\w[\w-]*$/;
const LOOSE_REF = /^(?!0+\n)([0-9a-f]{40}|[0-9a-f]{64})\n$/;
const LOOSE_REF_BYTES = 128;

/**
 * A workspace's agents, marks and configs. A watch names the agents that are born or move, without
 * git. A changed mark lists only the marks again, and any other change lists every ref.
 */
export class Refs {
  readonly branches = new Map<string, Branch>();
  configTips: string[] = [];
  readonly watch: DirectoryWatch | null;
  private readonly children = new Map<string, Set<string>>();
  /** By agent id, whether or not that agent has a branch yet. */
  private marks = new Map<string, Marks>();
  private readonly agentsFolder: string;
  /** The paths that change with every commit to an agent's branch. */
  private readonly agentPaths: string[];
  private readonly otherPaths: string[];
  private readonly engineFolders: string[];
  /** The engines' folders, and the mark folders that exist. A new one changes its engine's folder. */
  private markPaths: string[] = [];
  private brokenPaths: string[] = [];
  /** The change tokens of those paths, as of the last listing. */
  private readonly listed = { at: 0, agents: '', others: '', marks: '' };
  private mustList = true;
  /** When the watch first reported a change since the last full listing. */
  private firstEventAt: number | null = null;
  /** The refs that the watch has seen appear, and that are yet to be read. */
  private readonly appeared = new Set<string>();
  /** The agents whose refs have changed since `refresh` last returned. */
  private readonly changed = new Set<string>();

  constructor(
    private readonly git: Git,
    private readonly gitDir: string,
    private readonly clock: Clock,
    log: Log,
    wake: (() => void) | null,
  ) {
    this.agentsFolder = join(gitDir, AGENT_REFS);
    this.agentPaths = [this.agentsFolder, join(gitDir, 'reftable')];
    this.otherPaths = ['packed-refs', CONFIG_REFS].map((path) => join(gitDir, path));
    this.engineFolders = ENGINE_REFS.map((path) => join(gitDir, path));
    this.watch =
      wake &&
      new DirectoryWatch(this.agentsFolder, log, (id, removed) => {
        this.firstEventAt ??= clock.now();
        // A loose ref that is removed may have been packed, which only git can tell.
        if (removed) this.mustList = true;
        else (this.branches.has(id) ? this.changed : this.appeared).add(id);
        wake();
      });
  }

  /** Whether a branch is known to have changed. It costs nothing while the watch is listening. */
  hasChanges(): boolean {
    if (this.mustList || this.appeared.size + this.changed.size > 0) return true;
    return !this.watch?.listening && changeTokenOfPaths(this.agentPaths) !== this.listed.agents;
  }

  /** Brings the branches up to date, and returns the agents that must be read again. */
  async refresh(): Promise<string[]> {
    this.watch?.ensureStarted(this.clock.elapsed());
    this.addAppeared();
    try {
      if (this.mustList || this.isListingStale()) await this.listAll();
      else if (changeTokenOfPaths(this.markPaths) !== this.listed.marks) await this.listMarks();
    } catch (error) {
      this.mustList = true;
      throw error;
    }
    const changed = [...this.changed];
    this.changed.clear();
    return changed;
  }

  childrenOf(id: string): Iterable<string> {
    return this.children.get(id) ?? [];
  }

  /** Returns the commit that a branch is at now, or as of the last listing if its ref is packed. */
  currentTip(id: string): string | null {
    return this.readLooseTip(id) ?? this.branches.get(id)?.tip ?? null;
  }

  /** Which engine wrote here, as far as its marks tell. */
  async engine(): Promise<EngineName | null> {
    const [ref] = await this.git.lines([
      'for-each-ref',
      '--count=1',
      '--sort=-refname',
      '--format=%(refname)',
      ...ENGINE_REFS,
    ]);
    return ENGINE_NAMES.find((engine) => ref?.startsWith(`refs/${engine}/`)) ?? null;
  }

  /** Adds the branches that have appeared. A ref that is in any way unusual is left to git. */
  private addAppeared(): void {
    for (const id of this.appeared) {
      const tip = this.readLooseTip(id);
      if (tip === null) this.mustList = true;
      else this.setBranch(id, tip);
    }
    this.appeared.clear();
  }

  /** Reads a ref's own file, since git would read the files of all its siblings to list it. */
  private readLooseTip(id: string): string | null {
    if (!PLAIN_ID.test(id)) return null;
    const file = ifReadable(() => readHead(join(this.agentsFolder, id), LOOSE_REF_BYTES));
    return LOOSE_REF.exec(file?.text ?? '')?.[1] ?? null;
  }

  private isListingStale(): boolean {
    if (this.otherToken() !== this.listed.others) return true;
    if (changeTokenOfPaths(this.agentPaths) === this.listed.agents) return false;
    if (!this.watch?.listening) return true;
    const delayMs = Math.max(RELIST_MIN_MS, this.branches.size * RELIST_MS_PER_AGENT);
    return Math.abs(this.clock.now() - (this.firstEventAt ?? this.listed.at)) >= delayMs;
  }

  private otherToken(): string {
    return changeTokenOfPaths([...this.otherPaths, ...this.brokenPaths]);
  }

  private async listAll(): Promise<void> {
    this.mustList = false;
    this.firstEventAt = null;
    // The tokens are taken before the listing, so that a change during it is seen next time.
    const listed = {
      at: this.clock.now(),
      agents: changeTokenOfPaths(this.agentPaths),
      others: this.otherToken(),
      marks: this.checkMarkFolders(),
    };
    const expected = this.checkBranchFolders();
    const { tips, configTips, marks, emptied } = await listRefs(this.git, [
      AGENT_REFS,
      CONFIG_REFS,
      ...MARK_REFS,
    ]);
    // git leaves out a ref that a crash has emptied or lost, and its agent must not just vanish.
    const broken = new Set([...expected, ...emptied].filter((id) => !tips.has(id)));
    this.brokenPaths = [...broken].map((id) => join(this.agentsFolder, id));
    for (const id of this.branches.keys())
      if (!tips.has(id) && !broken.has(id)) this.removeBranch(id);
    this.setMarks(marks);
    for (const [id, tip] of tips) this.setBranch(id, tip);
    for (const id of broken) this.setBranch(id, null);
    if (configTips.join() !== this.configTips.join()) this.markAllChanged();
    this.configTips = configTips;
    Object.assign(this.listed, listed);
  }

  private async listMarks(): Promise<void> {
    const token = this.checkMarkFolders();
    this.setMarks((await listRefs(this.git, MARK_REFS)).marks);
    this.listed.marks = token;
  }

  /** Adds or moves a branch. A new one changes the parent of any children that it has. */
  private setBranch(id: string, tip: string | null): void {
    const earlier = this.branches.get(id);
    if (earlier?.tip === tip) return;
    this.branches.set(id, { tip, marks: (tip !== null && this.marks.get(id)) || {} });
    this.changed.add(id);
    if (earlier) return;
    for (const child of this.childrenOf(id)) this.changed.add(child);
    const parent = parentIdOf(id);
    if (parent !== null)
      this.children.set(parent, (this.children.get(parent) ?? new Set<string>()).add(id));
  }

  private removeBranch(id: string): void {
    this.branches.delete(id);
    this.changed.add(id);
    for (const child of this.childrenOf(id)) this.changed.add(child);
    const parent = parentIdOf(id) ?? '';
    const siblings = this.children.get(parent);
    siblings?.delete(id);
    if (siblings?.size === 0) this.children.delete(parent);
  }

  private setMarks(marks: Listing['marks']): void {
    let workflowChanged = false;
    for (const id of new Set([...this.marks.keys(), ...marks.keys()])) {
      const [before, after] = [this.marks.get(id) ?? {}, marks.get(id) ?? {}];
      if (MARK_KINDS.every((kind) => before[kind]?.target === after[kind]?.target)) continue;
      workflowChanged ||= before.workflow?.target !== after.workflow?.target;
      const tip = this.branches.get(id)?.tip;
      if (!tip) continue;
      this.branches.set(id, { tip, marks: after });
      this.changed.add(id);
    }
    this.marks = marks;
    if (workflowChanged) this.markAllChanged();
  }

  /** For a change of config or of a `workflow` mark, either of which can apply to any agent. */
  private markAllChanged(): void {
    for (const id of this.branches.keys()) this.changed.add(id);
  }

  /** Finds the mark folders and returns their change token. Throws if git could not read one. */
  private checkMarkFolders(): string {
    const existing = MARK_REFS.map((path) => join(this.gitDir, path)).filter(isDirectory);
    this.markPaths = [...this.engineFolders, ...existing];
    for (const path of [this.gitDir, ...this.markPaths]) requireReadable(path);
    return changeTokenOfPaths(this.markPaths);
  }

  /**
   * Throws for an unreadable folder, which git would list as empty, and for a pipe, on which it
   * would hang. Returns the agents that git may leave out without a warning.
   */
  private checkBranchFolders(): string[] {
    const { gitDir, agentsFolder } = this;
    for (const path of [...this.agentPaths, ...this.otherPaths]) requireReadable(path);
    const special = (listEntries(agentsFolder) ?? []).filter(
      (entry) => !entry.isFile() && !entry.isDirectory(),
    );
    const pipe = special.find(({ name }) => statOf(join(agentsFolder, name))?.isFIFO());
    if (pipe) throw new Error(`${join(agentsFolder, pipe.name)} is not a regular file`);
    // git always writes a header to `packed-refs`, and never removes `refs/heads`.
    const packed = statOf(join(gitDir, 'packed-refs'));
    const lost = packed ? packed.size === 0 : !statOf(join(gitDir, 'refs', 'heads'));
    const worktrees = lost ? listNames(join(gitDir, '..', 'agents')) : null;
    return [...special.map(({ name }) => name), ...(worktrees ?? [])];
  }
}
