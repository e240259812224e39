import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  Agent as DemoAgent,
  type Dispatch as DemoDispatch,
  type Hold,
  type Mark as DemoMark,
} from '../../../../src/demo/litany/agent';
import { Disk } from '../../../../src/demo/litany/disk';
import { terminalRefOf } from '../../../../src/demo/litany/transcript';
import { Workspace as DemoWorkspace } from '../../../../src/demo/litany/workspace';
import { LooseRepository } from './repository';

export { usageOf, type Usage } from '../../../../src/demo/litany/response';
export { compactingAt } from '../../../../src/demo/litany/workspace';

/** The engine's name, which prefixes its marks and its log lines. It used to be lernie. */
export type Namespace = 'litany' | 'lernie';

export interface WorkspaceOptions {
  /** The text of `workflow.yaml` on `config/default`. */
  workflow?: string;
  namespace?: Namespace;
  /** How far in the past to date the config, and every agent that gives no age of its own. */
  ageMs?: number;
}

export interface Dispatch extends DemoDispatch {
  parent?: Agent | string;
  /** The lineage a root forks from. */
  config?: string;
  /** The commit a child forks from, if not its parent's tip. A verifier forks from a worker's. */
  forkPoint?: string;
  /** The whole id, its parent's included. */
  id?: string;
}

const DEFAULT_WORKFLOW = 'compaction:\n  intermediate:\n    trigger: every_n_commits\n    n: 60\n';

/** The demo's workspace, for either name of the engine and with any number of configs. */
export class Workspace extends DemoWorkspace {
  override readonly repository = new LooseRepository(join(this.path, 'repo.git'));

  private constructor(
    path: string,
    readonly namespace: Namespace,
    private readonly ageMs: number,
  ) {
    super(path);
  }

  static create(path: string, options: WorkspaceOptions = {}) {
    const { workflow = DEFAULT_WORKFLOW, namespace = 'litany', ageMs = 0 } = options;
    const workspace = new Workspace(path, namespace, ageMs).init(workflow, ageMs);
    new Disk(workspace.path, ageMs).write(join(workspace.standInFolder, 'namespace'), namespace);
    return workspace;
  }

  static open(path: string) {
    if (!existsSync(join(path, 'repo.git')))
      throw new Error(`${path} is not a workspace (no repo.git)`);
    const file = join(path, 'stand-in/namespace');
    const isLernie = existsSync(file)
      ? readFileSync(file, 'utf8') === 'lernie'
      : new LooseRepository(join(path, 'repo.git')).list('refs/lernie/').length > 0;
    return new Workspace(path, isLernie ? 'lernie' : 'litany', 0);
  }

  /** Commits a workflow on `config/<name>`. A new lineage forks `from`, or else `default`. */
  config(name: string, workflow: string, { from = 'default' }: { from?: string } = {}) {
    const branch = `config/${name}`;
    const tip = this.repository.resolve(`refs/heads/${branch}`);
    const isFirst = tip === null && from === name;
    const action = tip ? 'edit' : isFirst ? 'init' : `fork config/${from}`;
    this.repository.commit({
      branch,
      parent: isFirst ? null : (tip ?? `refs/heads/config/${from}`),
      message: `config: ${action} [${branch}]`,
      date: new Date(Date.now() - this.ageMs),
      files: { 'workflow.yaml': workflow, version: '1\n' },
    });
  }

  override dispatch(options: Dispatch) {
    return super.dispatch({ ...options, ageMs: options.ageMs ?? this.ageMs }) as Agent;
  }

  override agent(id: string, ageMs = this.ageMs): Agent {
    return new Agent(this, id, ageMs);
  }

  protected override newBranch(options: Dispatch, disk: Disk) {
    const usual = super.newBranch(options, disk);
    const { parent, config, id = usual.id } = options;
    const lineage = config && !parent ? `refs/heads/config/${config}` : usual.forkPoint;
    return { id, forkPoint: options.forkPoint ?? lineage };
  }
}

export type Mark = DemoMark | 'budget-exhausted' | 'conflicted' | 'workflow' | 'retarget';

/** The demo's agent, with the marks, faults and file transfers that only tests need. */
export class Agent extends DemoAgent {
  declare readonly workspace: Workspace;

  /** What a git that is killed in the middle of a commit leaves behind. */
  get indexLock() {
    return join(this.workspace.repository.path, 'worktrees', this.id, 'index.lock');
  }

  /** Makes every commit fail, and leave its files in the worktree, until `indexLock` is removed. */
  leaveIndexLock() {
    this.disk.write(this.indexLock, '');
    return this;
  }

  override parent() {
    return super.parent() as Agent | null;
  }

  override mark(kind: Mark, id?: string) {
    return super.mark(kind as DemoMark, id);
  }

  override markRef(kind: Mark) {
    return `refs/${this.workspace.namespace}/${kind}/${this.id}`;
  }

  /** Removes a mark, and returns whether it was there. */
  unmark(kind: Mark) {
    const { repository } = this.workspace;
    if (!repository.resolve(this.markRef(kind))) return false;
    repository.git(['update-ref', '-d', this.markRef(kind)]);
    return true;
  }

  /** A string is stored as it is, which makes a hold that cannot be read. */
  override hold(hold: Hold | string) {
    if (typeof hold !== 'string') return super.hold(hold);
    return this.mark('held', this.workspace.repository.storeBlob(hold));
  }

  /** Pins this agent and its descendants to the workflow that `config/<name>` has now. */
  pinWorkflow(name: string) {
    return this.mark('workflow', this.workspace.repository.resolve(`refs/heads/config/${name}`)!);
  }

  /** Asks its next driver to move it to the tip of `config/default`. */
  retarget() {
    return this.mark('retarget', this.workspace.repository.resolve('refs/heads/config/default')!);
  }

  /** A child's result brings its files along. */
  protected override deliverOne(file: string, sender: string) {
    const terminalRef = terminalRefOf(join(this.inbox, file));
    const child = this.workspace.agent(sender, this.disk.ageMs);
    if (terminalRef && child.parent()?.id === this.id) transferWork(child, terminalRef, this);
    super.deliverOne(file, sender);
  }

  protected override commitToBranch(
    message: string,
    files: Record<string, string>,
    remove?: readonly string[],
  ) {
    if (existsSync(this.indexLock))
      throw new Error(`git add: fatal: Unable to create '${this.indexLock}': File exists.`);
    super.commitToBranch(message, files, remove);
  }
}

/** What belongs to an agent's own conversation, and is no part of its work. */
const CONTEXT = ['goal.md', 'soul.md', 'name', 'messages', 'summary', 'skills', 'descriptions'];

/**
 * Commits a returning child's files on its parent's branch. If the parent has changed one of them
 * too, as by taking an earlier result, or its index is locked, all are dropped and the child is
 * marked. The engine compares lines, whereas this compares whole files.
 */
function transferWork(child: Agent, terminalRef: string, parent: Agent): void {
  const { repository } = parent.workspace;
  const base = repository.git(['merge-base', parent.tip(), terminalRef]).trim();
  const changedBy = (commit: string): string[] =>
    repository
      .git(['diff-tree', '-r', '-z', '--name-only', base, commit])
      .split('\0')
      .filter((path) => path !== '' && !CONTEXT.includes(path.split('/')[0] ?? ''));
  const work = changedBy(terminalRef);
  if (work.length === 0) return;
  if (existsSync(parent.indexLock) || changedBy(parent.tip()).some((path) => work.includes(path))) {
    child.mark('conflicted', terminalRef);
    return;
  }
  const files: Record<string, string> = {};
  for (const path of work) {
    const content = repository.read(`${terminalRef}:${path}`);
    if (content !== null) files[path] = content;
  }
  const removed = work.filter((path) => !(path in files));
  parent.commit(`work-product transfer [${child.id}]`, files, removed);
}
