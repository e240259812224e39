import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Agent } from './agent';
import { Disk } from './disk';
import { Repository } from './repository';

export { Agent, type Envelope, type Hold, type Mark } from './agent';
export { usageOf, type ProviderError, type Reply, type Usage } from './response';

/** The engine's name, which prefixes its marks and its log lines. It used to be lernie. */
export type Namespace = 'litany' | 'lernie';

export interface WorkspaceOptions {
  /** The text of `workflow.yaml` on `config/default`. */
  workflow?: string;
  namespace?: Namespace;
  /** How far in the past to date the config, and every agent that gives no age of its own. */
  ageMs?: number;
}

export interface Dispatch {
  name: string;
  goal: string;
  parent?: Agent | string;
  /** A root with no role gets the older subject, `step 001: dispatch`. */
  role?: string;
  /** The event behind a housekeeping child, which inherits its parent's transcript. */
  procedure?: string;
  /** The lineage a root forks from. */
  config?: string;
  /** The commit a child forks from, if not its parent's tip. A verifier forks from a worker's. */
  forkPoint?: string;
  /** The whole id, its parent's included. */
  id?: string;
  ageMs?: number;
}

/** A `workflow.yaml` that compacts when the prompt fills `percent` of the window. */
export function compactingAt(percent: number): string {
  return `compaction:\n  intermediate:\n    trigger: window_percent\n    n: ${percent}\n`;
}

const DEFAULT_WORKFLOW = 'compaction:\n  intermediate:\n    trigger: every_n_commits\n    n: 60\n';

/** Writes a litany workspace as the engine lays it out. Everything is synchronous. */
export class Workspace {
  readonly repository: Repository;
  /** The stand-in's own files, kept apart from the engine's folders. */
  readonly standInFolder: string;
  readonly namespace: Namespace;

  private constructor(
    readonly path: string,
    private readonly ageMs = 0,
    namespace?: Namespace,
  ) {
    this.repository = new Repository(join(path, 'repo.git'));
    this.standInFolder = join(path, 'stand-in');
    this.namespace = namespace ?? this.findNamespace();
  }

  static create(path: string, options: WorkspaceOptions = {}): Workspace {
    const { workflow = DEFAULT_WORKFLOW, namespace = 'litany', ageMs = 0 } = options;
    const workspace = new Workspace(resolve(path), ageMs, namespace);
    new Disk(workspace.path, ageMs).write(join(workspace.standInFolder, 'namespace'), namespace);
    workspace.repository.init();
    workspace.config('default', workflow);
    return workspace;
  }

  static open(path: string): Workspace {
    if (!existsSync(join(path, 'repo.git'))) {
      throw new Error(`${path} is not a workspace (no repo.git)`);
    }
    return new Workspace(resolve(path));
  }

  /** Commits a workflow on `config/<name>`. A new lineage forks `from`, or else `default`. */
  config(name: string, workflow: string, { from = 'default' }: { from?: string } = {}): void {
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

  /** Creates an agent that has had no mail yet, not even its goal. */
  dispatch(options: Dispatch): Agent {
    const { name, goal, procedure, config = 'default', ageMs = this.ageMs } = options;
    const disk = new Disk(this.path, ageMs);
    const parent = typeof options.parent === 'object' ? options.parent.id : options.parent;
    const segment = `${disk.timestamp().replace(/[-:]/g, '')}-${randomBytes(4).toString('hex')}`;
    const agent = this.agent(options.id ?? (parent ? `${parent}-${segment}` : segment), ageMs);
    const role = options.role ?? (parent ? 'worker' : undefined);
    const subject = `${role ? `dispatch: ${role}` : 'step 001: dispatch'} [${agent.id}]`;
    this.repository.commit({
      branch: agent.branch,
      parent:
        options.forkPoint ??
        (parent ? `refs/heads/agents/${parent}` : `refs/heads/config/${config}`),
      message: procedure ? `${subject}\n\nProcedure: ${procedure}` : subject,
      date: disk.now(),
      remove: ['workflow.yaml', 'version', 'title', ...(procedure ? [] : ['messages', 'summary'])],
      files: { name: `${name}\n`, 'goal.md': goal, 'soul.md': `You are a ${role ?? 'worker'}.\n` },
    });
    disk.date(join(this.repository.path, 'refs', 'heads', agent.branch));
    disk.makeFolder(agent.inbox);
    return agent.restoreWorktree();
  }

  /** A writer for an agent that exists. */
  agent(id: string, ageMs = this.ageMs): Agent {
    return new Agent(this, id, ageMs);
  }

  agentIds(): string[] {
    return this.repository.list('refs/heads/agents/');
  }

  private findNamespace(): Namespace {
    const file = join(this.standInFolder, 'namespace');
    const isLernie = existsSync(file)
      ? readFileSync(file, 'utf8') === 'lernie'
      : this.repository.list('refs/lernie/').length > 0;
    return isLernie ? 'lernie' : 'litany';
  }
}
