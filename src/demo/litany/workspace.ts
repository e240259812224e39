import { randomBytes } from 'node:crypto';
import { join, resolve } from 'node:path';
import { Agent, type AgentWorkspace, type Dispatch } from './agent';
import { Disk } from './disk';
import { Repository } from './repository';

/** A `workflow.yaml` that compacts when the prompt fills `percent` of the window. */
export function compactingAt(percent: number): string {
  return `compaction:\n  intermediate:\n    trigger: window_percent\n    n: ${percent}\n`;
}

/** Writes a litany workspace as the engine lays it out. Everything is synchronous. */
export class Workspace implements AgentWorkspace {
  readonly path: string;
  readonly repository: Repository;
  /** The stand-in's own files, kept apart from the engine's folders. */
  readonly standInFolder: string;

  constructor(path: string) {
    this.path = resolve(path);
    this.repository = new Repository(join(this.path, 'repo.git'));
    this.standInFolder = join(this.path, 'stand-in');
  }

  /** Creates the repository, with this `workflow.yaml` on `config/default`. */
  init(workflow: string, ageMs: number): this {
    const disk = new Disk(this.path, ageMs);
    disk.makeFolder(this.standInFolder);
    this.repository.init();
    this.repository.commit({
      branch: 'config/default',
      parent: null,
      message: 'config: init [config/default]',
      date: disk.now(),
      files: { 'workflow.yaml': workflow, version: '1\n' },
    });
    return this;
  }

  /** Creates an agent that has had no mail yet, not even its goal. */
  dispatch(options: Dispatch): Agent {
    const { name, goal, parent, procedure, ageMs = 0 } = options;
    const disk = new Disk(this.path, ageMs);
    const { id, forkPoint } = this.newBranch(options, disk);
    const agent = this.agent(id, ageMs);
    const role = options.role ?? (parent ? 'worker' : undefined);
    const subject = `${role ? `dispatch: ${role}` : 'step 001: dispatch'} [${id}]`;
    this.repository.commit({
      branch: agent.branch,
      parent: forkPoint,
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
  agent(id: string, ageMs = 0): Agent {
    return new Agent(this, id, ageMs);
  }

  agentIds(): string[] {
    return this.repository.list('refs/heads/agents/');
  }

  /** Chooses a new agent's id, and the revision that its branch starts from. */
  protected newBranch({ parent }: Dispatch, disk: Disk): { id: string; forkPoint: string } {
    const parentId = typeof parent === 'object' ? parent.id : parent;
    const segment = `${disk.timestamp().replace(/[-:]/g, '')}-${randomBytes(4).toString('hex')}`;
    return parentId
      ? { id: `${parentId}-${segment}`, forkPoint: `refs/heads/agents/${parentId}` }
      : { id: segment, forkPoint: 'refs/heads/config/default' };
  }
}
