import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Disk } from '../../../../src/demo/litany/disk';
import {
  Workspace as DemoWorkspace,
  type Dispatch as DemoDispatch,
} from '../../../../src/demo/litany/workspace';
import { Agent } from './agent';
import { LooseRepository } from './repository';

export { usageOf, type Usage } from '../../../../src/demo/litany/response';
export { compactingAt } from '../../../../src/demo/litany/workspace';
export { Agent };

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
