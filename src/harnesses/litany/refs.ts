import { join } from 'node:path';
import type { Clock } from '../../system/clock';
import {
  isDirectory,
  listEntries,
  listNames,
  requireReadable,
  changeTokenOfPaths,
  statOf,
} from '../../system/files';
import type { Git } from '../../system/git';
import { DirectoryWatch } from '../../system/watch';
import { ENGINE_NAMES, type EngineName } from './discovery';

const MARK_KINDS = [
  'held',
  'abandoned',
  'budget-exhausted',
  'returned',
  'conflicted',
  'retarget',
  'workflow',
] as const;
export type MarkKind = (typeof MARK_KINDS)[number];

export interface Mark {
  engine: EngineName;
  ref: string;
  target: string;
}

export interface Branch {
  /** As of the last listing; the branch may have moved on. Null if its ref is broken. */
  tip: string | null;
  marks: Partial<Record<MarkKind, Mark>>;
}

export const AGENT_REFS = 'refs/heads/agents/';
const CONFIG_REFS = 'refs/heads/config/';
const ENGINE_REFS = ENGINE_NAMES.map((engine) => `refs/${engine}/`);
const MARK_REFS = ENGINE_NAMES.flatMap((engine) =>
  MARK_KINDS.map((kind) => `refs/${engine}/${kind}/`),
);

/** The safety net under the watch: a listing costs in proportion to the agents, so it is spaced likewise. */
const RELIST_MS_PER_AGENT = 30;
const RELIST_MIN_MS = 5000;

/** A workspace's agents, marks and configs. It asks git again only when the refs' folders change. */
export class Refs {
  branches = new Map<string, Branch>();
  configTips: string[] = [];
  readonly watch: DirectoryWatch | null;
  private readonly agentsFolder: string;
  private readonly otherPaths: string[];
  /** Those that exist. Another appearing changes its era's folder, so an idle look need not ask after it. */
  private markFolders: string[] = [];
  private brokenPaths: string[] = [];
  private listed = { at: 0, agents: '', others: '', marks: '', workflows: '' };
  private mustList = true;
  /** The agents whose refs have changed since `refresh` last returned. */
  private readonly changed = new Set<string>();

  constructor(
    private readonly git: Git,
    private readonly gitDir: string,
    private readonly clock: Clock,
    wake: (() => void) | null,
  ) {
    this.agentsFolder = join(gitDir, AGENT_REFS);
    this.otherPaths = ['packed-refs', 'reftable', CONFIG_REFS, ...ENGINE_REFS].map((path) =>
      join(gitDir, path),
    );
    this.watch =
      wake &&
      new DirectoryWatch(this.agentsFolder, (id, removed) => {
        // Every entry is a commit, so this names the agent that moved without asking git.
        if (removed || !this.branches.has(id)) this.mustList = true;
        else this.changed.add(id);
        wake();
      });
  }

  /** Brings the branches up to date, and returns the agents whose refs have changed. */
  async refresh(): Promise<string[]> {
    await this.listIfChanged();
    const changed = [...this.changed];
    this.changed.clear();
    return changed;
  }

  private async listIfChanged(): Promise<void> {
    this.watch?.ensureStarted(this.clock.elapsed());
    const at = this.clock.now();
    const agents = changeTokenOfPaths([this.agentsFolder]);
    const others = changeTokenOfPaths([...this.otherPaths, ...this.brokenPaths]);
    const delayMs = this.watch?.listening
      ? Math.max(RELIST_MIN_MS, this.branches.size * RELIST_MS_PER_AGENT)
      : 0;
    const overdue = agents !== this.listed.agents && Math.abs(at - this.listed.at) >= delayMs;
    const unchanged =
      others === this.listed.others && changeTokenOfPaths(this.markFolders) === this.listed.marks;
    if (!this.mustList && !overdue && unchanged) return;

    this.mustList = false;
    this.listed.others = '';
    this.markFolders = MARK_REFS.map((path) => join(this.gitDir, path)).filter(isDirectory);
    const marks = changeTokenOfPaths(this.markFolders);
    const expected = this.checkFolders();
    const { lines, warnings } = await this.git.output([
      'for-each-ref',
      '--format=%(objectname) %(refname)',
      AGENT_REFS,
      CONFIG_REFS,
      ...MARK_REFS,
    ]);
    const { branches, configTips } = parseRefs(lines);
    // git leaves out a ref that a crash has emptied or lost, and the agent would vanish without a word.
    const emptied = warnings.matchAll(/ignoring broken ref refs\/heads\/agents\/(\S+)/g);
    const broken = [...expected, ...[...emptied].map(([, id = '']) => id)].filter(
      (id) => !branches.has(id),
    );
    for (const id of broken) branches.set(id, { tip: null, marks: {} });
    this.brokenPaths = broken.map((id) => join(this.agentsFolder, id));
    // These govern descendants too, so a change to any of them touches every agent.
    const workflows = [
      ...configTips,
      ...[...branches.values()].flatMap(({ marks }) => marks.workflow?.target ?? []),
    ].join();
    for (const [id, branch] of branches) {
      if (workflows !== this.listed.workflows || !isSame(branch, this.branches.get(id)))
        this.changed.add(id);
    }
    for (const id of this.branches.keys()) if (!branches.has(id)) this.changed.add(id);
    this.branches = branches;
    this.configTips = configTips;
    this.listed = { at, agents, others, marks, workflows };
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

  /**
   * git lists nothing from a folder that it cannot read, and hangs on a pipe, so both are thrown.
   * Returns the agents that it may pass over without a warning.
   */
  private checkFolders(): string[] {
    const { gitDir, agentsFolder } = this;
    for (const path of [gitDir, agentsFolder, ...this.otherPaths, ...this.markFolders])
      requireReadable(path);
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

function isSame(branch: Branch, earlier: Branch | undefined): boolean {
  return (
    branch.tip === earlier?.tip &&
    MARK_KINDS.every((kind) => branch.marks[kind]?.target === earlier.marks[kind]?.target)
  );
}

/** git sorts branches before marks, and lernie's marks before the newer engine's. */
function parseRefs(lines: readonly string[]): Pick<Refs, 'branches' | 'configTips'> {
  const branches = new Map<string, Branch>();
  const configTips = new Set<string>();
  for (const line of lines) {
    const [target = '', ref = ''] = line.split(' ');
    if (ref.startsWith(AGENT_REFS)) {
      branches.set(ref.slice(AGENT_REFS.length), { tip: target, marks: {} });
    } else if (ref.startsWith(CONFIG_REFS)) {
      configTips.add(target);
    } else {
      const [, namespace, name, id = ''] = ref.split('/');
      const engine = ENGINE_NAMES.find((known) => known === namespace);
      const kind = MARK_KINDS.find((known) => known === name);
      const branch = branches.get(id);
      if (engine && kind && branch) branch.marks[kind] = { engine, ref, target };
    }
  }
  return { branches, configTips: [...configTips] };
}
